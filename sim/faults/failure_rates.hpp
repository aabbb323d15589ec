#pragma once

#include <optional>

#include "sim/base/units.hpp"
#include "sim/cluster/cluster.hpp"

namespace elsim::faults {

struct FaultSpec;
struct FailureTrace;

/// What an operator would know of the cluster beforehand.
struct FailureRates {
  Seconds node_mtbf;    // node-time up for each interruption of any kind; a burst or a rack counts once
  Seconds mean_repair;  // of the nodes that go down
};

/// Nothing if only scripted events can stop the job.
std::optional<FailureRates> failure_rates(const FaultSpec& spec, const Cluster& cluster);

/// Those of a trace, on a cluster of that many nodes. Nothing if it has no failure.
std::optional<FailureRates> failure_rates(const FailureTrace& trace, int nodes);

}  // namespace elsim::faults
