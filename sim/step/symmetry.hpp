#pragma once

// Finds classes of pipelines that can be simulated as one without changing any time.

#include "sim/base/colour.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// Returns the folding in which pipelines of the same colour form one class.
Folding classes_of(const std::vector<Colour>& pipelines);
/// Returns the folding in which two pipelines are in one class only if they are in both of these.
Folding finer_than_both(const Folding& one, const Folding& other);

/// Returns the classes of pipelines that do the same work at the same points of the step.
Folding same_work(const Placement& placement, const ReplicationPlan& replication);
/// Splits the classes of `folding` so that each pipeline that refetches a gradient sum is alone, and slow
/// pipelines share a class only with those that are slowed in the same way.
Folding same_faults(const Folding& folding, const Placement& placement, const ReplicationPlan& replication,
                    const StepStart& start);

}  // namespace elsim::inline step
