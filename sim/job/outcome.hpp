#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/faults/cluster_changes.hpp"
#include "sim/layout/layout.hpp"
#include "sim/state/state_store.hpp"
#include "sim/step/time.hpp"

namespace elsim::job {

/// Where time goes. Every instant of a run belongs to exactly one.
enum class Phase : std::uint8_t {
  useful,
  degraded,
  redundancy,
  checkpoint,
  lost_work,
  detect,
  waiting,
  regroup,
  restart,
  transfer,
  load
};
inline constexpr std::size_t phase_count = static_cast<std::size_t>(Phase::load) + 1;

struct TimeByPhase {
  std::array<Time, phase_count> all{};

  Time& operator[](Phase phase) { return all[static_cast<std::size_t>(phase)]; }
  Time operator[](Phase phase) const { return all[static_cast<std::size_t>(phase)]; }
};

enum class Cause : std::uint8_t { failure, resize, grow, notice };

/// From the moment that training stops until it goes on.
struct Reconfiguration {
  Time at{};
  Cause cause = Cause::failure;
  Layout from;
  state::Version stopped_at = 0;
  TimeByPhase time;          // `lost_work` is the training that it threw away
  bool unprotected = false;  // training stopped while a copy that the policy wants was missing
  /// The work lost on average over where the failure may fall between two checkpoints. Only a failure that is
  /// not random and goes back to a periodic checkpoint has it.
  std::optional<Seconds> mean_lost_work;

  /// How it ended, unless the run ended first.
  struct Result : state::RestorePoint {
    Time at{};
    Layout to;
    std::vector<int> nodes;  // in rank order; empty for a job of more than `most_listed`
    std::vector<int> added;  // those that were not in the job before
    int microbatch = 0;      // that the next step goes on from
    Bytes bytes;
    Bytes storage_bytes;  // the part of `bytes` that was read from storage
  };
  static constexpr std::size_t most_listed = 256;
  std::optional<Result> result;
};

/// What happened to the cluster.
struct Incident {
  Time at{};
  faults::ClusterChanges changes;
};

/// One run of one policy.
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
  std::optional<Seconds> checkpoint_every;  // in the layout that it starts in
  Time unprotected{};                       // training while a copy that the policy wants was missing
  Time reduced_batch{};                     // training at less than the global batch
  std::optional<int> smallest_batch;        // of that training
  Seconds held;                             // the time that nodes were up and not released, summed over them
  /// In square seconds, over where failures that are not random may fall between checkpoints, snapshots or
  /// steps.
  double lost_work_variance = 0;
  /// What it gained over the reference step in layouts on no more nodes than it began with, and the first of
  /// them.
  Time layout_gain{};
  std::optional<Layout> faster_layout;
  std::optional<std::string> stalled;  // why the job could not reach its end
  /// It differs from the policy's first layout where nodes are down from the outset.
  struct Start {
    Time at{};
    Layout layout;
    std::vector<int> nodes;
  };
  std::optional<Start> start;  // nothing if it never had the nodes
  std::vector<Incident> incidents;
  std::vector<Reconfiguration> reconfigurations;

  double goodput() const {
    return elapsed == Time{} ? 0 : to_seconds(time[Phase::useful]) / to_seconds(elapsed);
  }
};

}  // namespace elsim::job
