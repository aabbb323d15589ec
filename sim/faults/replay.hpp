#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/faults/failure_rates.hpp"
#include "sim/faults/random_stream.hpp"
#include "sim/faults/trace.hpp"

namespace elsim::faults {

/// A failure trace, and the scenario's settings for replaying it.
struct TraceSpec {
  std::shared_ptr<const FailureTrace> trace;  // The trace's span must be above zero.
  double rate_scale = 1;                      // The trace's clock runs this many times as fast as the job's.
  bool repeats = false;
  Time notice{};
  std::optional<FailureRates> rates;  // Failure rates of the trace as replayed on the scenario's cluster.

  /// Returns how long the replay lasts on the job's clock. A trace that is sped up repeats until it has
  /// filled its original span.
  Time length() const;
  /// Returns whether node n of the trace is node n of a cluster of `nodes` nodes, so that the replay involves
  /// no random choice.
  bool fits(int nodes) const {
    return trace->identity == FailureTrace::Identity::place && trace->nodes == nodes;
  }
};

/// Maps a trace onto a cluster for one run: each node of the cluster has the outages of one node of the
/// trace. A smaller cluster uses a subset of the trace's nodes. A larger cluster uses additional copies of
/// the trace, each starting at a random offset.
class Replay {
 public:
  /// The spec must outlive the replay.
  Replay(const TraceSpec& spec, int nodes, RandomStream stream);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() = default;

  /// Returns the node's next outage on the job's clock, or nothing if it has no more. The first outage may
  /// already be in progress when the run starts.
  std::optional<Outage> next(int node);

 private:
  /// The outages that one node of the cluster replays, and how far it has got through them.
  struct NodeCursor {
    std::span<const Outage> outages;
    std::size_t next = 0;
    Seconds repeat_start;  // Start of the current repetition of the trace, before `rate_scale` is applied.
  };

  Time on_job_clock(const NodeCursor& cursor, Time time) const;

  const TraceSpec* spec_;
  std::vector<Outage> drawn_;  // Outages with randomly chosen nodes, for a trace that has only counts.
  std::vector<NodeCursor> cursors_;
};

}  // namespace elsim::faults
