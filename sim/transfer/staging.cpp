#include "sim/transfer/staging.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/state/cells.hpp"
#include "sim/transfer/by_node.hpp"

namespace elsim::transfer {
namespace {

// Every wave ends in a job-wide barrier, so their number is limited. A GPU that would need more waves parks
// its outgoing state instead.
constexpr int most_waves = 64;
constexpr Bytes rounding{1};

/// Tracks the memory of each GPU through a move, to decide how many waves it takes and which GPUs must park.
class Stager {
 public:
  Stager(const Workload& workload, const Fabric& fabric, const ShardMap& held, TransferPlan& plan)
      : workload_(workload),
        held_(held),
        plan_(plan),
        width_(fabric.width()),
        room_(room_for_state(workload) + rounding),
        gpus_(fabric.nodes(), workload.cluster.gpus_per_node) {
    for (const Transfer& transfer : plan.transfers) {
      const Bytes bytes = transfer.bytes * resident(transfer.slice.kind) / width_;
      at(transfer.to).arriving += bytes;
      for (const int gpu : plan.relays[transfer.relay]) at({transfer.to.node, gpu}).arriving += bytes;
    }
    // Only the nodes that receive something can run out of room.
    for (const Shard& shard : held) {
      if (shard.place.is_gpu() && gpus_.has(shard.place.node)) at(shard.place).before += on_gpu(shard.slice);
    }
  }

  Staging stage(const ShardMap& needed) && {
    for_each_receiver(
        [&](const Occupied& gpu) { staging_.frees_early |= gpu.before + gpu.arriving > room_; });
    if (!staging_.frees_early) return {};

    for (const Shard& shard : needed) at(shard.place).after += on_gpu(shard.slice);
    const ShardMap leaving = sent_and_not_kept(needed);
    for (const Shard& shard : leaving) at(shard.place).leaving += on_gpu(shard.slice);
    for_each_receiver([&](Occupied& gpu) { make_room(gpu); });
    park(leaving);
    return std::move(staging_);
  }

 private:
  /// The amounts of state on one GPU before, during and after the move.
  struct Occupied {
    Bytes before;
    Bytes after;
    Bytes arriving;
    Bytes leaving;  // State that the GPU sends and does not keep.
    bool parks = false;
  };

  Occupied& at(Place gpu) { return gpus_[gpu.node][gpu.gpu]; }

  /// Returns the fraction of this kind of state that is on the GPU, and not offloaded to the host.
  double resident(StateKind kind) const {
    const Bytes offloaded = workload_.training.optimizer.offloaded;
    if (kind != StateKind::moments || offloaded == Bytes{}) return 1;
    return 1 - offloaded / workload_.training.bytes_per_param.moments;
  }
  Bytes on_gpu(const Slice& slice) const { return size_of(workload_, slice) * resident(slice.kind) / width_; }

  template <class Visit>
  void for_each_receiver(Visit visit) {
    for (const int node : gpus_.nodes()) {
      for (int gpu = 0; gpu < workload_.cluster.gpus_per_node; ++gpu) {
        if (at({node, gpu}).arriving > Bytes{}) visit(at({node, gpu}));
      }
    }
  }

  ShardMap sent_and_not_kept(const ShardMap& kept) const {
    ShardMap sent;
    for (const Transfer& transfer : plan_.transfers) {
      if (transfer.from.is_gpu()) sent.push_back({transfer.slice, transfer.from});
    }
    ShardMap leaving;
    state::for_each_cell(workload_, kept, sent, [&](const state::Cell& cell) {
      for (const Place sender : cell.needers) {
        if (!std::ranges::binary_search(cell.holders, sender)) leaving.push_back({cell.slice, sender});
      }
    });
    return leaving;
  }

  /// Raises the number of waves until this GPU has room, or makes it park. A GPU first drops the state that
  /// it neither keeps nor sends, so its memory peaks in either the first or the last wave.
  void make_room(Occupied& gpu) {
    const Bytes at_start = gpu.after - gpu.arriving + gpu.leaving;
    if (at_start + gpu.arriving <= room_) return;
    const double waves =
        std::ceil(std::max(gpu.arriving / (room_ - at_start), gpu.leaving / (room_ - gpu.after)));
    gpu.parks = at_start >= room_ || waves > most_waves;
    if (!gpu.parks) staging_.waves = std::max(staging_.waves, static_cast<int>(waves));
  }

  /// Adds the parking transfers. A GPU that parks copies out all of its own state that it sends, even the
  /// state that it keeps.
  void park(const ShardMap& leaving) {
    if (std::ranges::none_of(leaving, [&](const Shard& shard) { return at(shard.place).parks; })) return;
    const auto parks = [&](const Transfer& transfer) {
      return transfer.from.is_gpu() && transfer.hops == 0 && at(transfer.from).parks;
    };
    ShardMap parked;
    for (const Transfer& transfer : plan_.transfers) {
      if (parks(transfer)) parked.push_back({transfer.slice, transfer.from});
    }
    std::vector<Transfer>& parking = staging_.parking.transfers;
    state::for_each_cell(workload_, {}, parked, [&](const state::Cell& cell) {
      for (const Place gpu : cell.needers) parking.push_back({cell.slice, gpu, {}, cell.size});
    });

    const std::map<int, Bytes> hosts = hosts_with(parking);
    const auto parking_place = [&](Place gpu) {
      return hosts.at(gpu.node) <= workload_.cluster.host.memory ? Place::host(gpu.node) : Place::storage();
    };
    for (Transfer& transfer : parking) transfer.to = parking_place(transfer.from);
    for (Transfer& transfer : plan_.transfers) {
      if (parks(transfer)) transfer.from = parking_place(transfer.from);
    }
  }

  /// Returns how many bytes the host of each parking GPU would hold, including the parked state.
  std::map<int, Bytes> hosts_with(const std::vector<Transfer>& parking) const {
    std::map<int, Bytes> hosts;
    for (const Transfer& transfer : parking) hosts[transfer.from.node] += transfer.bytes;
    for (const Shard& shard : held_) {
      const auto host = hosts.find(shard.place.node);
      if (host == hosts.end()) continue;
      host->second +=
          size_of(workload_, shard.slice) - (shard.place.is_gpu() ? on_gpu(shard.slice) * width_ : Bytes{});
    }
    return hosts;
  }

  const Workload& workload_;
  const ShardMap& held_;
  TransferPlan& plan_;
  int width_;
  Bytes room_;
  ByNode<Occupied> gpus_;
  Staging staging_;
};

}  // namespace

Bytes room_for_state(const Workload& workload) {
  return workload.cluster.gpu.memory - workload.model->reserved({});
}

Staging stage_transfers(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                        const ShardMap& needed, TransferPlan& plan) {
  return Stager(workload, fabric, held, plan).stage(needed);
}

}  // namespace elsim::transfer
