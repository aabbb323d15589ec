#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "sim/faults/cluster_changes.hpp"
#include "sim/policy/policy.hpp"
#include "sim/state/state_store.hpp"

namespace elsim::job {

/// How much is recorded of a run. Each level includes the one before it.
enum class Detail : std::uint8_t {
  figures,
  stops,   // the incidents, and the times and restore points of the stops
  run_log  // the layouts, nodes and phases of the stops, and every call of the policy
};

/// One stop of a job, from the moment that training stops until it resumes.
struct Reconfiguration {
  Time at{};
  policy::Cause cause = policy::Cause::failure;
  Layout from;
  state::Version stopped_at = 0;
  std::optional<faults::FaultClass> fault;  // the first fault of the stop, if there was one
  TimeByPhase time;                         // `lost_work` is the training that the stop threw away
  bool unprotected = false;                 // training stopped while a copy that the policy wants was missing
  /// The work lost on average over where the failure may fall between two checkpoints. It is set only for a
  /// failure that is not random and that goes back to a periodic checkpoint.
  std::optional<Seconds> mean_lost_work;

  // These three and `from` are set only with `Detail::run_log`.
  std::vector<std::pair<Phase, Time>> spans;  // the phases in the order in which they passed
  std::optional<Time> protected_at;  // when all copies were in place again, if that came before the next stop
  std::vector<policy::Considered> considered;  // the layouts that the policy reported

  /// How training resumed.
  struct Result : state::RestorePoint {
    Time at{};
    Layout to;
    Seconds step;            // the time of a step in that layout
    Seconds move;            // the time that the plan gave the recovery
    std::vector<int> nodes;  // in rank order; empty for a job of more than `most_listed` nodes
    std::vector<int> added;  // the nodes that were not in the job before
    policy::Rung rung = policy::Rung::regroup;  // the one that worked
    bool stops_job = true;                      // false if the healthy replicas trained on
    int microbatch = 0;                         // the micro-batch at which the interrupted step continues
    Bytes bytes;
    Bytes storage_bytes;  // the part of `bytes` that was read from storage
  };
  static constexpr std::size_t most_listed = 256;
  std::optional<Result> result;  // nothing if the run ended first
};

/// What happened to the cluster at one instant.
struct Incident {
  Time at{};
  faults::ClusterChanges changes;
};

/// One call of the policy: what it was told, which recoveries it had estimated, and what it answered.
struct Decision {
  Time at{};
  state::Version step = 0;
  policy::Events events;
  std::vector<std::pair<Layout, policy::JobView::Estimate>> weighed;
  policy::Actions actions;
};

/// The result of one run of one policy.
struct Outcome {
  Time elapsed{};
  std::int64_t steps = 0;
  double tokens = 0;
  TimeByPhase time;
  std::int64_t failures = 0;
  std::int64_t interruptions = 0;
  std::int64_t resizes = 0;
  std::int64_t checkpoints = 0;
  std::int64_t optimizer_resets = 0;
  std::array<std::int64_t, state::sources.size()> recoveries{};
  Bytes transfer_bytes;
  std::optional<Seconds> checkpoint_every;  // in the layout that the job starts in
  Time unprotected{};                       // training while a copy that the policy wants was missing
  Time reduced_batch{};                     // training at less than the global batch
  std::optional<int> smallest_batch;        // during that training
  Seconds held;                             // the time that nodes were up and not released, summed over them
  /// The variance of the lost work in square seconds, if the failures that are not random had fallen anywhere
  /// between two checkpoints, snapshots or steps.
  double lost_work_variance = 0;
  /// The time gained over the reference step in layouts that use no more nodes than the first one.
  Time layout_gain{};
  std::optional<Layout> faster_layout;  // the first layout that gained time so
  std::optional<std::string> stalled;   // why the job could not reach its end
  /// How training began. It differs from the policy's first layout if nodes are down from the outset.
  struct Start {
    Time at{};
    Layout layout;
    std::vector<int> nodes;
  };
  std::optional<Start> start;  // nothing if the job never had the nodes to start
  // The run's `Detail` decides how complete these three are. A long run has hundreds of thousands of each,
  // which a growing vector would hold twice.
  std::deque<Incident> incidents;
  std::deque<Reconfiguration> reconfigurations;
  std::deque<Decision> decisions;

  double goodput() const {
    return elapsed == Time{} ? 0 : to_seconds(time[Phase::useful]) / to_seconds(elapsed);
  }
};

}  // namespace elsim::job
