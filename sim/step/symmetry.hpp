#pragma once

// Finds classes of pipelines that can be simulated as one without changing any time.

#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// A hash used in colour refinement. Pipelines or links have the same colour while nothing has distinguished
/// them.
using Colour = std::uint64_t;

/// Combines two colours with SplitMix64's finalizer. It mixes well enough for a sum of colours to identify a
/// multiset.
constexpr Colour mix(Colour a, Colour b) {
  Colour x = a * 0x9E3779B97F4A7C15U + b + 1;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

/// Returns the folding in which pipelines of the same colour form one class.
Folding classes_of(const std::vector<Colour>& pipelines);

/// Returns the classes of pipelines that do the same work at the same points of the step.
Folding same_work(const Placement& placement, const ReplicationPlan& replication);
/// Splits the classes of `folding` so that each pipeline that refetches a gradient sum is alone, and slow
/// pipelines share a class only with those that are slowed in the same way.
Folding same_faults(const Folding& folding, const Placement& placement, const ReplicationPlan& replication,
                    const StepStart& start);

}  // namespace elsim::inline step
