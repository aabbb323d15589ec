#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/faults/failure_rates.hpp"
#include "sim/faults/stream.hpp"
#include "sim/faults/trace.hpp"

namespace elsim::faults {

/// A trace, and how a scenario plays it.
struct TraceSpec {
  std::shared_ptr<const FailureTrace> trace;  // of some length
  double rate_scale = 1;                      // its clock runs this many times as fast as the job's
  bool repeats = false;
  Time notice{};
  std::optional<FailureRates> rates;  // as played on the scenario's cluster

  /// How long it goes on, by the job's clock. A trace that is sped up goes round to fill its own span.
  Time length() const;
  /// Whether node n of the trace is node n of a cluster of that size, so that nothing is drawn.
  bool fits(int nodes) const {
    return trace->identity == FailureTrace::Identity::place && trace->nodes == nodes;
  }
};

/// A trace laid over a cluster for one run: each node lives the life of one of the trace's. A smaller cluster
/// takes some of them. A larger one takes further copies of the trace, each begun at a random time.
class Replay {
 public:
  /// The spec must outlive it.
  Replay(const TraceSpec& spec, int nodes, Stream stream);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() = default;

  /// The node's next outage, by the job's clock. The first may be under way at the start.
  std::optional<Outage> next(int node);

 private:
  struct Life {
    std::span<const Outage> outages;
    std::size_t next = 0;
    Seconds lap;  // where the trace's present round began, on its own clock
  };

  Time on_job_clock(const Life& life, Time time) const;

  const TraceSpec* spec_;
  std::vector<Outage> drawn_;  // if the trace has only counts
  std::vector<Life> lives_;
};

}  // namespace elsim::faults
