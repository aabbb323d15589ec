#include "sim/transfer/slice_requests.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "sim/state/cells.hpp"
#include "sim/state/node_index.hpp"

namespace elsim::transfer {
namespace {

/// Chooses the GPUs among the holders as senders. If there are none it chooses the hosts, and otherwise the
/// disks or storage.
void choose_senders(std::span<const Place> holders, std::vector<Place>& senders) {
  senders.clear();
  std::ranges::copy_if(holders, std::back_inserter(senders), &Place::is_gpu);
  if (senders.empty()) std::ranges::copy_if(holders, std::back_inserter(senders), &Place::is_host);
  if (senders.empty()) senders.assign(holders.begin(), holders.end());
}

/// Returns the needed shards that are not already on the right GPU. This saves cutting unchanged shards, such
/// as a stage's weights on all its replicas, into cells.
ShardMap not_in_place(const ShardMap& held, const ShardMap& needed) {
  const state::NodeIndex on_gpus(
      held, [](const Shard& shard) { return shard.place.is_gpu() ? shard.place.node : -1; });
  ShardMap missing;
  missing.reserve(needed.size());
  std::ranges::copy_if(needed, std::back_inserter(missing), [&](const Shard& need) {
    return std::ranges::none_of(on_gpus[need.place.node], [&](int index) {
      return held[index].place == need.place && held[index] == need;
    });
  });
  return missing;
}

/// Visits the cells that a node needs and holds itself, and returns the other needs. It works node by node,
/// so its time does not grow with the number of replicas that hold a cell.
ShardMap serve_within_nodes(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                            const std::function<void(const state::Cell&)>& visit) {
  const state::NodeIndex held_on(held);
  const state::NodeIndex needed_on(needed);
  const auto pick = [](const ShardMap& shards, std::span<const int> indices) {
    ShardMap some;
    some.reserve(indices.size());
    for (const int index : indices) some.push_back(shards[index]);
    return some;
  };
  ShardMap rest;
  for (int node = 0; node < needed_on.nodes(); ++node) {
    state::for_each_cell(workload, pick(held, held_on[node]), pick(needed, needed_on[node]),
                         [&](const state::Cell& cell) {
                           if (!cell.holders.empty()) {
                             visit(cell);
                             return;
                           }
                           for (const Place needer : cell.needers) rest.push_back({cell.slice, needer});
                         });
  }
  return rest;
}

/// Turns each cell into requests, one for each set of receivers that has the same nearest holders.
class Requests {
 public:
  Requests(const Workload& workload, const Fabric& fabric,
           const std::function<void(const SliceRequest&)>& visit)
      : fabric_(fabric), wide_domains_(workload.cluster.racks.nvlink), visit_(visit) {}

  void add(const state::Cell& cell) {
    lacking_.clear();
    std::ranges::set_difference(cell.needers, cell.holders, std::back_inserter(lacking_));
    request_.slice = cell.slice;
    request_.size = cell.size;
    far_.clear();
    for_each_node(lacking_, [&](std::span<const Place> gpus) {
      const auto local = std::ranges::equal_range(cell.holders, gpus.front().node, {}, &Place::node);
      if (local.empty()) {
        far_.insert(far_.end(), gpus.begin(), gpus.end());
      } else {
        place(local, gpus, true);
      }
    });
    if (wide_domains_ && !far_.empty()) serve_domains(cell);
    if (!far_.empty()) place(cell.holders, far_, false);
  }

 private:
  void place(std::span<const Place> holders, std::span<const Place> receivers, bool nearby) {
    choose_senders(holders, request_.senders);
    request_.receivers.assign(receivers.begin(), receivers.end());
    request_.nearby = nearby;
    visit_(request_);
  }

  /// Serves receivers from GPUs in their own NVLink domain where possible, and removes them from
  /// `far_`.
  void serve_domains(const state::Cell& cell) {
    struct Domain {
      std::vector<Place> holders;
      std::vector<Place> receivers;
    };
    std::map<int, Domain> domains;
    for (const Place holder : cell.holders) {
      if (holder.is_gpu()) domains[fabric_.nvlink_domain(holder.node)].holders.push_back(holder);
    }
    std::erase_if(far_, [&](Place gpu) {
      const auto domain = domains.find(fabric_.nvlink_domain(gpu.node));
      if (domain != domains.end()) domain->second.receivers.push_back(gpu);
      return domain != domains.end();
    });
    for (const auto& [_, domain] : domains) {
      if (!domain.receivers.empty()) place(domain.holders, domain.receivers, true);
    }
  }

  const Fabric& fabric_;
  bool wide_domains_;
  const std::function<void(const SliceRequest&)>& visit_;
  SliceRequest request_;
  std::vector<Place> lacking_;
  std::vector<Place> far_;
};

}  // namespace

bool for_each_request(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                      const ShardMap& needed, const std::function<void(const SliceRequest&)>& visit) {
  Requests requests(workload, fabric, visit);
  ShardMap missing = not_in_place(held, needed);
  if (!held.empty() && std::ranges::all_of(held, [](const Shard& shard) {
        return shard.place.is_host() || shard.place.is_disk();
      }))
    missing =
        serve_within_nodes(workload, held, missing, [&](const state::Cell& cell) { requests.add(cell); });
  // Another node's host is a source only for slices that no GPU holds. Such cells are rare, so the first pass
  // ignores those hosts and a second pass fills the gaps.
  const state::NodeIndex missing_on(missing);
  ShardMap first_choice;
  first_choice.reserve(held.size());
  std::ranges::copy_if(held, std::back_inserter(first_choice), [&](const Shard& shard) {
    return shard.place.is_gpu() || std::ranges::any_of(missing_on[shard.place.node], [&](int index) {
             return state::overlap(missing[index].slice.blocks, shard.slice.blocks);
           });
  });
  ShardMap gaps;
  state::for_each_cell(workload, first_choice, missing, [&](const state::Cell& cell) {
    if (std::ranges::any_of(cell.holders, &Place::is_gpu)) {
      requests.add(cell);
    } else {
      for (const Place needer : cell.needers) gaps.push_back({cell.slice, needer});
    }
  });
  if (gaps.empty()) return true;
  bool complete = true;
  state::for_each_cell(workload, held, gaps, [&](const state::Cell& cell) {
    complete &= !cell.holders.empty();
    if (!cell.holders.empty()) requests.add(cell);
  });
  return complete;
}

}  // namespace elsim::transfer
