#include "sim/transfer/transfer_plan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "sim/transfer/by_node.hpp"
#include "sim/transfer/orders.hpp"
#include "sim/transfer/rings.hpp"

namespace elsim::transfer {
namespace {

// Limit on the senders per receiver. More would add flows but no speed, because the receiver's own link is
// then the bottleneck.
constexpr std::size_t most_senders = 2;
// A remainder below this fraction of a receiver's part is rounding error, and gets no transfer of its own.
constexpr double sliver = 1e-6;

/// Turns orders into transfers. It splits each order into a Share per receiver and a Quota per sender, and
/// then fills the shares from the quotas.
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

  void fill(const Order& order) {
    shares_.clear();
    if (goes_around(order)) {
      pass_around(order);
    } else {
      split_among_receivers(order);
    }
    choose_quotas(order);
    if (!order.nearby && quotas_.size() > 1 && cluster_.racks.oversubscription > 1) pour_within_racks(order);
    auto quota = quotas_.begin();
    for (Share& share : shares_) {
      while (share.open()) {
        while (quota + 1 != quotas_.end() && quota->left <= share.negligible) ++quota;
        if (quota + 1 == quotas_.end()) quota->left = share.left;
        pour(order, *quota, share);
      }
    }
  }

  TransferPlan plan;

 private:
  /// The part of an order that one GPU still has to fetch: the fraction [from, to) of the blocks.
  struct Share {
    Place receiver;
    int relay = 0;
    double from = 0;
    double to = 0;
    Bytes left;
    Bytes negligible;

    bool open() const { return left > Bytes{}; }
  };
  /// The part of an order that one place still has to send.
  struct Quota {
    Place sender;
    Bytes load;  // Bytes on the sender's link before this order.
    Bytes left;
    bool far = false;  // Whether the sender's rack contains none of the receivers.
  };

  bool goes_around(const Order& order) {
    if (order.receivers.front().node == order.receivers.back().node) return false;
    if (order.senders.front().is_storage()) return forwarding_.load == Load::once;
    int surplus = 0;
    for_each_node(order.senders, [&](std::span<const Place>) { ++surplus; });
    for_each_node(order.receivers, [&](std::span<const Place>) { --surplus; });
    plan.has_fan_out |= surplus <= 0 && !forwarding_.from_memory;
    return surplus <= 0 && forwarding_.from_memory;
  }

  /// Plans a ring all-gather: each node fetches one part of the slice, and gets the other parts from the
  /// previous node of the ring.
  void pass_around(const Order& order) {
    const double width = order.slice.to - order.slice.from;
    for_each_ring(order.receivers, fabric_, [&](std::span<const RingSeat> ring, double first, double end) {
      const int nodes = static_cast<int>(ring.size());
      const auto bound = [&](int part) {
        const double at = part == nodes ? end : first + (end - first) * part / nodes;
        return at == 1 ? order.slice.to : order.slice.from + width * at;
      };
      const Bytes each = order.size * (end - first) / nodes;
      for (int node = 0; node < nodes; ++node) {
        const Place sender = ring[(node + nodes - 1) % nodes].gpu();
        const Place receiver = ring[node].gpu();
        const int relay = relay_to(ring[node].gpus, ring[node].index);
        shares_.push_back({receiver, relay, bound(node), bound(node + 1), each, each * sliver});
        for (const auto& [from, to] : {std::pair(0, node), std::pair(node + 1, nodes)}) {
          Slice slice = order.slice;
          std::tie(slice.from, slice.to) = std::pair(bound(from), bound(to));
          if (from < to) send({slice, sender, receiver, each * (to - from), relay, nodes}, order.nearby);
        }
      }
    });
  }

  void split_among_receivers(const Order& order) {
    const Slice& slice = order.slice;
    for_each_node(order.receivers, [&](std::span<const Place> gpus) {
      const auto count = static_cast<double>(gpus.size());
      double from = slice.from;
      for (int i = 0; i < std::ssize(gpus); ++i) {
        const double to = i + 1 == count ? slice.to : slice.from + (slice.to - slice.from) * (i + 1) / count;
        shares_.push_back({gpus[i], relay_to(gpus, i), std::exchange(from, to), to, order.size / count,
                           order.size / count * sliver});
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
  void list_senders(const Order& order) {
    const Bytes* last = nullptr;
    for (const Place sender : order.senders) {
      const std::span<Bytes> links = links_of(sender, order.nearby);
      if (std::exchange(last, links.data()) == links.data() && quotas_.back().sender.node == sender.node)
        continue;
      Quota& quota = quotas_.emplace_back(Quota{sender});
      for (const Bytes load : links) quota.load += load;
    }
    if (cluster_.racks.oversubscription <= 1) return;
    std::set<int> racks;
    for (const Place receiver : order.receivers) racks.insert(fabric_.rack(receiver.node));
    for (Quota& quota : quotas_) quota.far = !racks.contains(fabric_.rack(quota.sender.node));
  }

  /// Sets the senders' quotas by water-filling: the least loaded links are raised to a common level.
  void choose_quotas(const Order& order) {
    quotas_.clear();
    if (order.senders.size() == 1) {
      quotas_.push_back({order.senders.front()});
      return;
    }
    list_senders(order);
    const auto most = static_cast<std::ptrdiff_t>(std::min(quotas_.size(), most_senders * shares_.size()));
    std::ranges::partial_sort(quotas_, quotas_.begin() + most, {}, [](const Quota& quota) {
      // Loads are compared as floats, so that rounding errors do not affect the order.
      return std::tuple(static_cast<float>(quota.load.value), quota.far, quota.sender);
    });
    Bytes water;
    for (const Share& share : shares_) water += share.left;
    int used = 0;
    while (used < most && quotas_[used].load * used < water) water += quotas_[used++].load;
    quotas_.resize(used);
    for (Quota& quota : quotas_) quota.left = water / used - quota.load;
    std::ranges::sort(quotas_, {}, &Quota::sender);
  }

  void pour_within_racks(const Order& order) {
    std::multimap<int, Quota*> by_rack;
    for (Quota& quota : quotas_) by_rack.emplace(fabric_.rack(quota.sender.node), &quota);
    for (Share& share : shares_) {
      auto [entry, end] = by_rack.equal_range(fabric_.rack(share.receiver.node));
      while (entry != end && share.open()) {
        if (entry->second->left > share.negligible) {
          pour(order, *entry->second, share);
        } else {
          entry = by_rack.erase(entry);
        }
      }
    }
  }

  /// Emits a transfer for as much of the share as the quota allows.
  void pour(const Order& order, Quota& quota, Share& share) {
    const bool all = share.left - quota.left <= share.negligible;
    const Bytes bytes = all ? share.left : quota.left;
    Slice slice = order.slice;
    slice.from = share.from;
    slice.to = share.from = all ? share.to : share.from + (share.to - share.from) * (bytes / share.left);
    share.left = share.left - bytes;
    quota.left = quota.left - bytes;
    send({slice, quota.sender, share.receiver, bytes, share.relay}, order.nearby);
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
  // The next three members are scratch space for the current order.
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
  // Orders with the fewest possible senders are planned first, so that the other orders can avoid their
  // links.
  std::map<std::size_t, std::vector<Order>> by_choice;
  const bool complete = for_each_order(workload, fabric, held, needed, [&](const Order& order) {
    if (order.senders.size() == 1) {
      planner.fill(order);
    } else {
      by_choice[order.senders.size()].push_back(order);
    }
  });
  for (const auto& [_, orders] : by_choice) {
    for (const Order& order : orders) planner.fill(order);
  }
  planner.plan.is_complete = complete;
  return std::move(planner.plan);
}

}  // namespace elsim::transfer
