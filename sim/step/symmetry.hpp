#pragma once

// Which pipelines one set of tasks can stand for without changing any time.

#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// Things that cannot be told apart so far have the same colour.
using Colour = std::uint64_t;

/// SplitMix64's finalizer, so that sums of colours stand for multisets.
constexpr Colour mix(Colour a, Colour b) {
  Colour x = a * 0x9E3779B97F4A7C15U + b + 1;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

Folding classes_of(const std::vector<Colour>& pipelines);
Folding no_folding(const Placement& placement);
/// Classes of pipelines that do the same work at the same points of the step.
Folding same_work(const Placement& placement, const ReplicationPlan& replication);
/// Those classes split, so that a pipeline that refetches is alone, and slow ones are with their like.
Folding same_fate(const Folding& folding, const Placement& placement, const ReplicationPlan& replication,
                  const StepStart& start);

}  // namespace elsim::inline step
