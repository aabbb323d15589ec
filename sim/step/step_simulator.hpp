#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/step/background.hpp"
#include "sim/step/coverage.hpp"
#include "sim/step/graph_cache.hpp"
#include "sim/step/step_graph.hpp"
#include "sim/step/step_network.hpp"

namespace elsim::inline step {

/// The result of simulating a step, or a wait for a background transfer.
struct StepResult {
  Time duration{};
  Backlog backlog;  // The background transfers that are still in flight at the end.
  std::array<std::optional<Time>, channels.size()> commits;
  std::shared_ptr<const Coverage> coverage;  // Set only if gradients are sent to holders.
  /// Number of consecutive steps that are identical to this one, each advancing the backlog by the same
  /// amount.
  std::int64_t repeats = 1;
};

/// The speeds of the job's nodes during one step or wait.
struct Speeds {
  SlowNodes slow;                                   // at its start
  std::vector<std::pair<Time, SlowNodes>> changes;  // in order of time, which counts from its start

  friend auto operator<=>(const Speeds&, const Speeds&) = default;
};

/// Simulates the steps of one placement under one replication plan. A step is a pure function of its initial
/// backlog, its starting point and the slow nodes, so each distinct step is simulated only once, except under
/// `Fidelity::exact`.
class StepSimulator {
 public:
  StepSimulator(Placement placement, ReplicationPlan replication, Fidelity fidelity);
  StepSimulator(const StepSimulator&) = delete;
  StepSimulator& operator=(const StepSimulator&) = delete;
  ~StepSimulator() = default;

  const Placement& placement() const { return placement_; }
  /// The same placement, with a fabric that omits the links of twin GPUs. Transfers that are built on it take
  /// less time.
  const Placement& lean_placement() const { return lean_placement_; }
  const ReplicationPlan& replication() const { return replication_; }
  /// A step that is ready to execute, as returned by `stage`. Its references are valid until the next call
  /// that builds, simulates or releases a step.
  struct Staged {
    const StepGraph& step;
    StepEnvironment environment;
    const Folding& folding;
  };
  /// Returns an undisturbed step beside the backlog, in which every class of pipelines has tasks of its own.
  Staged stage(const Backlog& backlog = {}) { return stage(backlog, {}, {}, false); }
  /// The classes of pipelines in a step without background transfers or faults.
  const Folding& folding() { return topology().folding(); }

  /// The steps' graphs are most of the simulator's memory. If they are freed, they are rebuilt when needed.
  GraphCache& graphs() { return graphs_; }

  /// Registers the transfer and returns its progress at the start, for use in a backlog. It must give
  /// `twin_gpus` the same traffic.
  InFlight begin(Background transfer);
  StepResult step(const Backlog& backlog = {}, const StepStart& start = {}, const Speeds& speeds = {});
  /// Whether training must stop during the transfer's current phase.
  bool stalls(const InFlight& flight) const {
    return !flight.idle() && transfers_[flight.transfer].stalls &&
           flight.phase < transfers_[flight.transfer].snapshot_phases;
  }
  /// Simulates a pause in training until the channel is idle or, if its transfer stalls training, until the
  /// stall ends.
  StepResult wait(const Backlog& backlog, Channel channel, const Speeds& speeds = {});

 private:
  /// The cache key of a step or, if `awaited` is set, of a wait.
  struct StepKey {
    Backlog backlog;
    StepStart start;
    std::optional<Channel> awaited;
    Speeds speeds;
    friend bool operator==(const StepKey&, const StepKey&) = default;
  };
  struct StepHash {
    std::size_t operator()(const StepKey& key) const;
  };

  /// The reference is valid until the next call.
  const StepResult& result_of(const StepKey& key);
  StepResult simulate(const StepKey& key);
  StepResult shared_step(const Backlog& backlog, const StepStart& start, const Speeds& speeds);
  Staged stage(const Backlog& backlog, const StepStart& start, const SlowNodes& slow, bool shares_passes);
  RunningTransfers transfers_of(const Backlog& backlog) const;
  StepTopology& topology();
  bool jumps() const { return fidelity_ == Fidelity::jump; }
  const StepNetwork& network(const Backlog& backlog, const StepStart& start, const SlowNodes& slow);
  Execution execute_wait(const StepKey& key);
  Execution execute_with_changes(const StepKey& key, std::shared_ptr<const Coverage>& coverage);

  Placement placement_;
  ReplicationPlan replication_;
  Fidelity fidelity_;
  Placement lean_placement_;
  std::deque<Background> transfers_;
  std::optional<StepTopology> topology_;

  /// Cached networks, keyed by the channels' transfers, the copies to refetch and the slow nodes.
  std::map<std::tuple<std::array<int, channels.size()>, std::vector<int>, SlowNodes>, StepNetwork> networks_;
  GraphCache graphs_;
  std::unordered_map<StepKey, StepResult, StepHash> results_;
  std::optional<StepResult> plain_;  // The step without transfers or faults, which is asked for most often.
};

/// Returns the backlog after `steps` identical steps, the first of which took it from `before` to `after`.
Backlog extrapolate(const Backlog& before, Backlog after, std::int64_t steps);

}  // namespace elsim::inline step
