#include "sim/transfer/transfer_plan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "sim/transfer/by_node.hpp"
#include "sim/transfer/slice_requests.hpp"

namespace elsim::transfer {
namespace {

// Limit on the senders per receiver. More would add flows but no speed, because the receiver's own link is
// then the bottleneck.
constexpr std::size_t most_senders = 2;
// A remainder below this fraction of a receiver's part is rounding error, and gets no transfer of its own.
constexpr double sliver = 1e-6;

// From this many replicas on, state that only hosts or disks hold is spread by an all-gather. If each replica
// fetched every shard from its holder instead, the flows would grow with the square of their number.
constexpr int least_gathering_nodes = 16;
// So are weights that have to be put together from at least this many shards, as when a job leaves ZeRO 3.
// The ring may bring a GPU its own shard again, which then adds little.
constexpr int least_gathered_shards = 64;

/// Returns the needed shards that are spread by an all-gather, if enough nodes need them.
ShardMap worth_gathering(const ShardMap& held, const ShardMap& needed) {
  const auto in_host = [](const Shard& shard) { return !shard.place.is_gpu() && !shard.place.is_storage(); };
  if (!held.empty() && std::ranges::all_of(held, in_host)) return needed;
  double widest = 0;
  for (const auto& [slice, place] : held) {
    if (place.is_gpu() && slice.kind == StateKind::weights) widest = std::max(widest, slice.to - slice.from);
  }
  ShardMap whole;
  std::ranges::copy_if(needed, std::back_inserter(whole), [&](const Shard& shard) {
    const double pieces = (shard.slice.to - shard.slice.from) / widest;
    return shard.slice.kind == StateKind::weights && widest > 0 && pieces + sliver >= least_gathered_shards;
  });
  return whole;
}

/// Turns requests into transfers. It splits each request into a Share per receiver and a Quota per sender,
/// and then fills the shares from the quotas.
class Planner {
 public:
  Planner(const Cluster& cluster, const Fabric& fabric, Forwarding forwarding)
      : cluster_(cluster),
        fabric_(fabric),
        forwarding_(forwarding),
        nics_each_(fabric.width() == 1 ? 1
                                       : std::max(fabric.width() * cluster.nics / cluster.gpus_per_node, 1)),
        nics_(cluster.nics / nics_each_),
        loads_(fabric.nodes(), nics_ + cluster.gpus_per_node) {}

  void fill(const SliceRequest& request) {
    shares_.clear();
    if (uses_ring(request)) {
      plan_ring(request);
    } else {
      split_among_receivers(request);
    }
    choose_quotas(request);
    if (!request.nearby && quotas_.size() > 1 && cluster_.racks.oversubscription > 1)
      draw_within_racks(request);
    auto quota = quotas_.begin();
    for (Share& share : shares_) {
      while (share.open()) {
        while (quota + 1 != quotas_.end() && quota->left <= share.negligible) ++quota;
        if (quota + 1 == quotas_.end()) quota->left = share.left;
        draw_from_quota(request, *quota, share);
      }
    }
  }

  /// Plans a ring all-gather for each slice of `wanted` that many nodes need. Returns the needs that are
  /// left, in which each of those nodes has only its own part of the slice.
  ShardMap gather_replicas(const Workload& workload, const ShardMap& wanted, ShardMap needed) {
    std::map<Slice, std::vector<Place>> needers;
    for (const Shard& shard : wanted) needers[shard.slice].push_back(shard.place);
    for (auto& [_, places] : needers) std::ranges::sort(places);
    std::erase_if(needers, [&](const auto& entry) {
      int nodes = 0;
      for_each_node(entry.second, [&](std::span<const Place>) { ++nodes; });
      return nodes < least_gathering_nodes || size_of(workload, entry.first) == Bytes{};
    });
    std::erase_if(needed, [&](const Shard& shard) { return needers.contains(shard.slice); });
    for (const auto& [slice, places] : needers) {
      shares_.clear();
      plan_ring({.slice = slice, .size = size_of(workload, slice), .receivers = places});
      for (const Share& share : shares_) {
        const Slice part{slice.kind, slice.part, slice.blocks, share.from, share.to};
        needed.push_back({part, share.receiver});
        for (const int gpu : plan.relays[share.relay]) needed.push_back({part, {share.receiver.node, gpu}});
      }
    }
    return needed;
  }

  TransferPlan plan;

 private:
  /// The part of a request that one GPU still has to fetch: the fraction [from, to) of the blocks.
  struct Share {
    Place receiver;
    int relay = 0;
    double from = 0;
    double to = 0;
    Bytes left;
    Bytes negligible;

    bool open() const { return left > Bytes{}; }
  };
  /// The part of a request that one place still has to send.
  struct Quota {
    Place sender;
    Bytes load;  // Bytes on the sender's link before this request.
    Bytes left;
    bool far = false;  // Whether the sender's rack contains none of the receivers.
  };

  bool uses_ring(const SliceRequest& request) {
    if (request.receivers.front().node == request.receivers.back().node) return false;
    if (request.senders.front().is_storage()) return forwarding_.load == Load::once;
    int surplus = 0;
    for_each_node(request.senders, [&](std::span<const Place>) { ++surplus; });
    for_each_node(request.receivers, [&](std::span<const Place>) { --surplus; });
    plan.has_fan_out |= surplus <= 0 && !forwarding_.from_memory;
    return surplus <= 0 && forwarding_.from_memory;
  }

  /// Plans a ring all-gather: each node fetches one part of the slice, and gets the other parts from the
  /// previous node of the ring.
  void plan_ring(const SliceRequest& request) {
    const double width = request.slice.to - request.slice.from;
    for_each_ring(request.receivers, fabric_, [&](std::span<const RingNode> ring, double first, double end) {
      const int nodes = static_cast<int>(ring.size());
      const auto bound = [&](int part) {
        const double at = part == nodes ? end : first + (end - first) * part / nodes;
        return at == 1 ? request.slice.to : request.slice.from + width * at;
      };
      const Bytes each = request.size * (end - first) / nodes;
      for (int node = 0; node < nodes; ++node) {
        const Place sender = ring[(node + nodes - 1) % nodes].gpu();
        const Place receiver = ring[node].gpu();
        const int relay = relay_to(ring[node].gpus, ring[node].index);
        shares_.push_back({receiver, relay, bound(node), bound(node + 1), each, each * sliver});
        for (const auto& [from, to] : {std::pair(0, node), std::pair(node + 1, nodes)}) {
          Slice slice = request.slice;
          std::tie(slice.from, slice.to) = std::pair(bound(from), bound(to));
          if (from < to) send({slice, sender, receiver, each * (to - from), relay, nodes}, request.nearby);
        }
      }
    });
  }

  void split_among_receivers(const SliceRequest& request) {
    const Slice& slice = request.slice;
    for_each_node(request.receivers, [&](std::span<const Place> gpus) {
      const auto count = static_cast<double>(gpus.size());
      double from = slice.from;
      for (int i = 0; i < std::ssize(gpus); ++i) {
        const double to = i + 1 == count ? slice.to : slice.from + (slice.to - slice.from) * (i + 1) / count;
        shares_.push_back({gpus[i], relay_to(gpus, i), std::exchange(from, to), to, request.size / count,
                           request.size / count * sliver});
      }
    });
  }

  int relay_to(std::span<const Place> gpus, int fetcher) {
    if (gpus.size() == 1) return 0;
    others_.clear();
    for (const Place gpu : gpus) {
      if (gpu != gpus[fetcher]) others_.push_back(gpu.gpu);
    }
    const auto [entry, added] = relays_.try_emplace(others_, static_cast<int>(plan.relays.size()));
    if (added) plan.relays.push_back(others_);
    return entry->second;
  }

  /// Returns the loads of the links that carry a sender's bytes. The result is empty for storage and for a
  /// host that feeds its own GPUs, because there is no other sender to balance them against.
  std::span<Bytes> links_of(Place sender, bool nearby) {
    if (sender.is_storage() || (nearby && !sender.is_gpu())) return {};
    const std::span<Bytes> all = loads_[sender.node];
    if (!sender.is_gpu()) return all.first(nics_);
    return all.subspan(nearby ? nics_ + sender.gpu : nic_of(cluster_, sender) / nics_each_, 1);
  }

  /// Adds a quota for one sender on each link, with the load that the link carries so far.
  void list_senders(const SliceRequest& request) {
    const Bytes* last = nullptr;
    for (const Place sender : request.senders) {
      const std::span<Bytes> links = links_of(sender, request.nearby);
      if (std::exchange(last, links.data()) == links.data() && quotas_.back().sender.node == sender.node)
        continue;
      Quota& quota = quotas_.emplace_back(Quota{sender});
      for (const Bytes load : links) quota.load += load;
    }
    if (cluster_.racks.oversubscription <= 1) return;
    std::set<int> racks;
    for (const Place receiver : request.receivers) racks.insert(fabric_.rack(receiver.node));
    for (Quota& quota : quotas_) quota.far = !racks.contains(fabric_.rack(quota.sender.node));
  }

  /// Sets the senders' quotas by water-filling: the least loaded links are raised to a common level.
  void choose_quotas(const SliceRequest& request) {
    quotas_.clear();
    if (request.senders.size() == 1) {
      quotas_.push_back({request.senders.front()});
      return;
    }
    list_senders(request);
    const auto most = static_cast<std::ptrdiff_t>(std::min(quotas_.size(), most_senders * shares_.size()));
    std::ranges::partial_sort(quotas_, quotas_.begin() + most, {}, [](const Quota& quota) {
      // Loads are compared as floats, so that rounding errors do not affect the order.
      return std::tuple(static_cast<float>(quota.load.value), quota.far, quota.sender);
    });
    Bytes water = sum_of(shares_, &Share::left);
    int used = 0;
    while (used < most && quotas_[used].load * used < water) water += quotas_[used++].load;
    quotas_.resize(used);
    for (Quota& quota : quotas_) quota.left = water / used - quota.load;
    std::ranges::sort(quotas_, {}, &Quota::sender);
  }

  void draw_within_racks(const SliceRequest& request) {
    std::multimap<int, Quota*> by_rack;
    for (Quota& quota : quotas_) by_rack.emplace(fabric_.rack(quota.sender.node), &quota);
    for (Share& share : shares_) {
      auto [entry, end] = by_rack.equal_range(fabric_.rack(share.receiver.node));
      while (entry != end && share.open()) {
        if (entry->second->left > share.negligible) {
          draw_from_quota(request, *entry->second, share);
        } else {
          entry = by_rack.erase(entry);
        }
      }
    }
  }

  /// Emits a transfer for as much of the share as the quota allows.
  void draw_from_quota(const SliceRequest& request, Quota& quota, Share& share) {
    const bool all = share.left - quota.left <= share.negligible;
    const Bytes bytes = all ? share.left : quota.left;
    Slice slice = request.slice;
    slice.from = share.from;
    slice.to = share.from = all ? share.to : share.from + (share.to - share.from) * (bytes / share.left);
    share.left = share.left - bytes;
    quota.left = quota.left - bytes;
    send({slice, quota.sender, share.receiver, bytes, share.relay}, request.nearby);
  }

  void send(const Transfer& transfer, bool nearby) {
    plan.transfers.push_back(transfer);
    const std::span<Bytes> links = links_of(transfer.from, nearby);
    for (Bytes& load : links) load += transfer.bytes / static_cast<double>(links.size());
  }

  const Cluster& cluster_;
  const Fabric& fabric_;
  Forwarding forwarding_;
  /// Number of NICs that count as one link, because under tp symmetry one sender stands for all of their
  /// GPUs.
  int nics_each_;
  int nics_;
  ByNode<Bytes> loads_;  // Outgoing bytes of each NIC, followed by those of each GPU's intra-node link.
  std::map<std::vector<int>, int> relays_;
  // The next three members are scratch space for the current request.
  std::vector<Share> shares_;
  std::vector<Quota> quotas_;
  std::vector<int> others_;
};

}  // namespace

Bytes TransferPlan::bytes() const {
  Bytes total;
  for (const Transfer& transfer : transfers) {
    if (transfer.from.node != transfer.to.node) total += transfer.bytes;
  }
  return total;
}

TransferPlan expanded(const TransferPlan& plan, TpSymmetry symmetry) {
  TransferPlan all;
  for (const std::vector<int>& gpus : plan.relays | std::views::drop(1)) {
    for (int offset = 0; offset < symmetry.width; ++offset) {
      for (int& gpu : all.relays.emplace_back(gpus)) gpu += offset;
    }
  }
  for (const auto& [slice, from, to, bytes, relay, hops] : plan.transfers) {
    for (int offset = 0; offset < symmetry.width; ++offset) {
      all.transfers.push_back({expanded(slice, symmetry, offset), expanded(from, offset),
                               expanded(to, offset), bytes / symmetry.width,
                               relay == 0 ? 0 : (relay - 1) * symmetry.width + 1 + offset, hops});
    }
  }
  return all;
}

TransferPlan plan_transfer(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                           const ShardMap& needed, Forwarding forwarding) {
  Planner planner(workload.cluster, fabric, forwarding);
  // Requests with the fewest possible senders are planned first, so that the other requests can avoid their
  // links.
  std::map<std::size_t, std::vector<SliceRequest>> by_choice;
  const ShardMap gathered = worth_gathering(held, needed);
  const ShardMap parts = gathered.empty() ? ShardMap() : planner.gather_replicas(workload, gathered, needed);
  const bool complete = for_each_request(workload, fabric, held, gathered.empty() ? needed : parts,
                                         [&](const SliceRequest& request) {
                                           if (request.senders.size() == 1) {
                                             planner.fill(request);
                                           } else {
                                             by_choice[request.senders.size()].push_back(request);
                                           }
                                         });
  for (const auto& [_, requests] : by_choice) {
    for (const SliceRequest& request : requests) planner.fill(request);
  }
  planner.plan.is_complete = complete;
  return std::move(planner.plan);
}

}  // namespace elsim::transfer
