#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"

namespace elsim::inline layout {

// Where NVLink spans a rack, a tp or ep group on several nodes is fast only if they stand in one rack.

/// Whether the racks are NVLink domains and the layout has such groups.
bool has_wide_nvlink_groups(const Workload& workload, const Layout& layout);

/// Other nodes for the layout than `nodes`, taken from the candidates, if those split groups that need not be
/// split. Where ep groups cannot be kept together, tp groups still are. Node n stands in rack `racks[n]`.
std::optional<std::vector<int>> regroup(const Workload& workload, const Layout& layout,
                                        const std::vector<int>& nodes, const std::vector<int>& candidates,
                                        const std::vector<int>& racks);

/// The first of these nodes of the cluster, or others of them that keep the layout's groups together.
std::vector<int> take_in_groups(const Workload& workload, const Layout& layout,
                                const std::vector<int>& candidates);

/// The nodes that a job starts on, in rank order. Unless the scenario names them, spares are among the
/// candidates.
std::vector<int> starting_nodes(const Workload& workload, const Layout& layout);

/// A warning if a tp or ep group of the placement spans two NVLink racks.
std::optional<std::string> split_group_warning(const Placement& placement);

}  // namespace elsim::inline layout
