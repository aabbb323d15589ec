#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"

namespace elsim::inline layout {

// Chooses nodes that keep tp and ep groups inside one NVLink domain. Where NVLink spans a rack, a group on
// several nodes is fast only if those nodes are in the same rack.

/// Whether the racks are NVLink domains and the layout has a tp or ep group that spans several nodes.
bool has_wide_nvlink_groups(const Workload& workload, const Layout& layout);

/// Returns a better choice of nodes from `candidates` if `nodes` needlessly splits a group across racks, and
/// nothing otherwise. If ep groups cannot be kept together, it still tries to keep tp groups together. Node n
/// is in rack `racks[n]`.
std::optional<std::vector<int>> regroup(const Workload& workload, const Layout& layout,
                                        const std::vector<int>& nodes, const std::vector<int>& candidates,
                                        const std::vector<int>& racks);

/// Picks the layout's nodes from `candidates`: the first ones, unless other candidates keep its groups
/// together better.
std::vector<int> take_in_groups(const Workload& workload, const Layout& layout,
                                const std::vector<int>& candidates);

/// Returns the nodes that a job starts on, in rank order. Unless the scenario names the nodes, spares may be
/// chosen to keep groups together.
std::vector<int> starting_nodes(const Workload& workload, const Layout& layout);

/// Returns a warning if a tp or ep group of the placement spans two NVLink racks.
std::optional<std::string> split_group_warning(const Placement& placement);

}  // namespace elsim::inline layout
