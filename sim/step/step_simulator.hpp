#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/step/background.hpp"
#include "sim/step/coverage.hpp"
#include "sim/step/step_graph.hpp"
#include "sim/step/step_network.hpp"
#include "sim/step/time.hpp"

namespace elsim::inline step {

/// A step, or a wait for a background transfer.
struct StepResult {
  Time duration{};
  Backlog backlog;  // at its end
  std::array<std::optional<Time>, channels.size()> commits;
  std::shared_ptr<const Coverage> coverage;  // where gradients are sent
  /// How many steps in a row go just like this one, each moving the backlog on by as much.
  std::int64_t repeats = 1;
};

/// Steps of one placement under one protection. A step is a pure function of the backlog that it starts with,
/// so each distinct one is simulated once.
class StepSimulator {
 public:
  StepSimulator(Placement placement, ReplicationPlan replication, Fidelity fidelity);
  StepSimulator(const StepSimulator&) = delete;
  StepSimulator& operator=(const StepSimulator&) = delete;
  ~StepSimulator() = default;

  const Placement& placement() const { return placement_; }
  const ReplicationPlan& replication() const { return replication_; }
  /// A whole step beside that backlog, until the next call.
  struct Staged {
    const StepGraph& step;
    StepEnvironment environment;
    const Folding& folding;
  };
  Staged stage(const Backlog& backlog = {}, const StepStart& start = {}, const SlowNodes& slow = {});

  /// Frees the graph of the last step, which is most of its memory. It is built again if it is needed.
  void release_graph();

  /// The transfer, about to start.
  InFlight begin(const Background& transfer);
  StepResult step(const Backlog& backlog = {}, const StepStart& start = {}, const SlowNodes& slow = {});
  /// Whether training has to stand still for the transfer's present phase.
  bool stalls(const InFlight& flight) const {
    return !flight.idle() && flight.phase == 0 && transfers_[flight.transfer].stalls;
  }
  /// The GPUs stand still until the channel is idle or, if its transfer stalls, until the stall ends.
  StepResult wait(const Backlog& backlog, Channel channel, const SlowNodes& slow = {});

 private:
  struct Question {
    Backlog backlog;
    StepStart start;
    std::optional<Channel> awaited;
    SlowNodes slow;
    friend auto operator<=>(const Question&, const Question&) = default;
  };

  StepResult answer(const Question& question);
  StepResult simulate(const Question& question);
  std::optional<StepResult> steady_step(const Backlog& backlog, const SlowNodes& slow);
  Execution execute_wait(const Question& question) const;

  Placement placement_;
  ReplicationPlan replication_;
  Fidelity fidelity_;
  std::vector<Background> transfers_;
  std::optional<StepTopology> topology_;
  /// By the transfers in flight, the copies to refetch and the slow nodes.
  std::map<std::tuple<int, int, std::vector<int>, SlowNodes>, StepNetwork> networks_;
  std::pair<const StepNetwork*, int> staged_;  // whose graph `graph_` is, and from which micro-batch
  StepGraph graph_;
  std::map<Question, StepResult> answers_;
};

/// The backlog after `steps` steps like the one that took it from `before` to `after`.
Backlog extrapolate(const Backlog& before, Backlog after, std::int64_t steps);

}  // namespace elsim::inline step
