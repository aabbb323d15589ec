#pragma once

// The interface between a job and its policy. A policy decides: it never moves the clock, keeps the accounts
// or sees a fault before that has been detected.

#include <optional>
#include <set>
#include <string>

#include "sim/faults/failure_rates.hpp"
#include "sim/policy/events.hpp"
#include "sim/policy/policy_spec.hpp"

namespace elsim::policy {

enum class JobState : std::uint8_t {
  starting,  // it waits for nodes, and has not trained yet
  training,
  stopped
};

/// How far the job has come.
struct Progress {
  JobState state = JobState::starting;
  std::int64_t step = 0;       // steps completed, including any that a pending recovery will lose
  std::int64_t last_step = 0;  // the step that ends a run without a time limit
  bool saved = true;           // shared storage held the newest version when training last stopped or resumed
  Time now{};
  std::optional<Time> end;  // of a run with a time limit
};

/// What a policy may know about its job and the cluster. A view is valid only during the call that passes it.
class JobView {
 public:
  virtual ~JobView() = default;

  virtual const Workload& workload() const = 0;
  /// The policy's own redundancy, checkpoints and recovery times.
  virtual const PolicySpec& spec() const = 0;
  virtual const Progress& progress() const = 0;
  /// The layout that the job trains in, or last trained in.
  virtual const Layout& layout() const = 0;
  /// The nodes of that layout in rank order, whether they are up or not.
  virtual const std::vector<int>& nodes() const = 0;
  /// The node's index in `nodes`, or -1 if the job does not have it.
  virtual int place_of(int node) const = 0;
  /// Where the workers of that layout are, with the nodes numbered as in `nodes`. The job must have started.
  virtual const Placement& placement() const = 0;
  /// The cluster's other nodes, whether they are up or not.
  virtual const std::set<int>& free_nodes() const = 0;
  /// The cluster's size without spares, or the size of the last resize.
  virtual int wanted_nodes() const = 0;
  /// The mean time of a step in the present layout, redundant sends included. The job must have started.
  virtual Seconds present_step() const = 0;

  /// The same with the slow nodes as they are now.
  virtual Seconds slowed_step() const = 0;

  /// The nodes of the cluster that run below full speed.
  virtual const SlowNodes& slow_nodes() const = 0;
  virtual bool is_up(int node) const = 0;
  virtual int nodes_down() const = 0;
  /// How many nodes a `Recover` with these limits could use.
  virtual int available(const NodeLimits& limits) const = 0;
  /// The nodes that are up and under notice of preemption, sorted.
  virtual std::vector<int> warned_nodes() const = 0;
  /// Whether a `Recover` in the present layout would bring a rank back to the rack that it started in.
  virtual bool can_return_to_racks(const NodeLimits& limits) const = 0;
  /// The rates that an operator would know beforehand. There are none if all faults are scripted.
  virtual const std::optional<faults::FailureRates>& failure_rates() const = 0;

  /// Whether the GPUs that no fault has hit hold all of the newest state between them.
  virtual bool peers_hold_state() const = 0;

  /// The layout that the job starts in when all nodes are up.
  virtual const Layout& first_layout() const = 0;
  /// Whether the layout is valid and fits the memory of its GPUs and hosts.
  virtual bool fits(const Layout& layout) const = 0;
  /// The simulated time of a step in that layout, redundant sends included.
  virtual Seconds step_time(const Layout& layout) const = 0;
  /// The fastest layout on at most that many nodes, if any fits.
  virtual std::optional<Layout> fastest(int nodes) const = 0;
  /// Layouts on at most that many nodes that resemble the present one, so that little state has to move.
  virtual const std::vector<Layout>& nearby(int nodes) const = 0;

  struct Estimate {
    RecoveryCost cost;
    Seconds step;  // the time of a step afterwards
  };
  /// Plans the recovery as the job would carry it out now, if the first rung that it tries works. The job
  /// must have started, and have the nodes.
  virtual Estimate estimate(const Recover& recover) const = 0;
  /// Lists the layout in the results of the recovery that this call of the policy asks for.
  virtual void report(const Considered& considered) const = 0;
};

/// Decides how a job reacts to what happens. Each run has its own instance, which may keep state.
class Policy {
 public:
  virtual ~Policy() = default;

  /// Answers all events since the last call, which come in the order that they happened. The job calls it at
  /// once while it trains or waits, and otherwise as soon as the detection, save or recovery is over.
  /// A `Recover` or `Suspend` that has not begun by the next call is withdrawn, so the policy must repeat it
  /// if it still applies. A stopped job waits until it gets a `Recover`.
  virtual Actions react(const Events& events, const JobView& job) = 0;

  /// Says why the job could never resume if no more than `nodes` nodes were ever up again, so that a hopeless
  /// run ends early and with a reason. The job asks only while it waits.
  virtual std::optional<std::string> dead_end(int /*nodes*/, const JobView& /*job*/) const {
    return std::nullopt;
  }
};

}  // namespace elsim::policy
