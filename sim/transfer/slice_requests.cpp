#include "sim/transfer/slice_requests.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "sim/state/cells.hpp"
#include "sim/state/node_index.hpp"

namespace elsim::transfer {
namespace {

// If a few nodes lack only pieces of what other replicas lack whole, all can share one ring for each piece.
// With more pieces than this they are planned apart, since the transfers would otherwise grow with pieces
// times replicas.
constexpr std::size_t most_cuts_shared = 8192;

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
  const state::NodeIndex on_gpus = index_on_gpus(held);
  ShardMap missing;
  missing.reserve(needed.size());
  std::ranges::copy_if(needed, std::back_inserter(missing), [&](const Shard& need) {
    return std::ranges::none_of(on_gpus[need.place.node], [&](int index) {
      return held[index].place == need.place && held[index] == need;
    });
  });
  return missing;
}

/// The needs that nodes cannot meet from their own hosts and disks.
struct Remote {
  ShardMap whole;  // The node lacks the same fraction of these blocks as it needs.
  ShardMap cut;    // The node has some of that fraction, and these are the pieces around it.
};

/// Visits the cells that a node holds itself, if its host or disk has any state that it needs. It works node
/// by node, so its time does not grow with the number of replicas that hold a cell.
Remote serve_within_nodes(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                          const std::function<void(const state::Cell&)>& visit) {
  const state::NodeIndex held_on(held);
  const state::NodeIndex needed_on(needed);
  const auto pick = [](const ShardMap& shards, std::span<const int> indices, ShardMap& some) {
    some.clear();
    for (const int index : indices) some.push_back(shards[index]);
  };
  Remote remote;
  ShardMap own;
  ShardMap wanted;
  const auto is_wanted_copy = [&](const Shard& shard) {
    return !shard.place.is_gpu() && std::ranges::any_of(wanted, [&](const Shard& need) {
      return state::overlap(need.slice.blocks, shard.slice.blocks);
    });
  };
  const auto serve = [&](const state::Cell& cell) {
    if (!cell.holders.empty()) {
      visit(cell);
      return;
    }
    const bool is_whole = std::ranges::any_of(wanted, [&](const Shard& need) {
      return need.slice.kind == cell.slice.kind && need.slice.from == cell.slice.from &&
             need.slice.to == cell.slice.to;
    });
    for (const Place needer : cell.needers)
      (is_whole ? remote.whole : remote.cut).push_back({cell.slice, needer});
  };
  for (int node = 0; node < needed_on.nodes(); ++node) {
    pick(needed, needed_on[node], wanted);
    if (wanted.empty()) continue;
    pick(held, held_on[node], own);
    if (std::ranges::any_of(own, is_wanted_copy)) {
      state::for_each_cell(workload, own, wanted, serve);
    } else {
      remote.whole.insert(remote.whole.end(), wanted.begin(), wanted.end());
    }
  }
  return remote;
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
  Remote remote = serve_within_nodes(workload, held, not_in_place(held, needed),
                                     [&](const state::Cell& cell) { requests.add(cell); });

  // Another node's host is a source only for slices that no GPU holds. Such cells are rare, so the first pass
  // ignores the hosts and a second pass fills the gaps.
  const ShardMap on_gpus = state::on_gpus(held);
  ShardMap gaps;
  if (remote.cut.size() <= most_cuts_shared) {
    remote.whole.insert(remote.whole.end(), remote.cut.begin(), remote.cut.end());
    remote.cut.clear();
  }
  for (const ShardMap* needs : {&remote.whole, &remote.cut}) {
    if (needs->empty()) continue;
    state::for_each_cell(workload, on_gpus, *needs, [&](const state::Cell& cell) {
      if (cell.holders.empty()) {
        for (const Place needer : cell.needers) gaps.push_back({cell.slice, needer});
      } else {
        requests.add(cell);
      }
    });
  }
  if (gaps.empty()) return true;
  bool complete = true;
  state::for_each_cell(workload, held, gaps, [&](const state::Cell& cell) {
    complete &= !cell.holders.empty();
    if (!cell.holders.empty()) requests.add(cell);
  });
  return complete;
}

}  // namespace elsim::transfer
