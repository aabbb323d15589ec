#pragma once

#include <optional>

#include "sim/faults/fault_spec.hpp"
#include "sim/layout/layout.hpp"

namespace elsim::planner {

/// All that the policies of a scenario have in common.
struct JobSpec : faults::FaultSpec {
  Workload workload;
  std::optional<Layout> layout;  // without one, each policy starts in its fastest
  ParallelOptions options;
  bool any_zero = false;  // the search for a layout may choose the ZeRO stage too

  /// Whether the seed decides anything, so that its runs may differ.
  bool is_random() const { return !faults.empty() || (trace && !trace->fits(workload.cluster.all_nodes())); }
};

}  // namespace elsim::planner
