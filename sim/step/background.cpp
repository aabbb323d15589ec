#include "sim/step/background.hpp"

#include <cmath>
#include <utility>

#include "sim/layout/shard_map.hpp"

namespace elsim::inline step {
namespace {

/// Sums the bytes that each host sends to each destination, so that they travel as one flow over all its
/// NICs.
class HostVolumes {
 public:
  void add(int node, Place to, std::pair<int, int> kind, Bytes bytes) {
    const std::pair ends(node, to);
    if (last_ == nullptr || last_->first != ends) last_ = &*volumes_.try_emplace(ends, kind, Bytes{}).first;
    last_->second.second += bytes;
  }
  std::vector<Leg> legs(const Fabric& fabric, bool yields = false) const {
    Legs all;
    for (const auto& [ends, volume] : volumes_)
      all.add(volume.first, fabric.between(Place::host(ends.first), ends.second), volume.second);
    return std::move(all).list(yields);
  }

 private:
  using Volumes = std::map<std::pair<int, Place>, std::pair<std::pair<int, int>, Bytes>>;
  Volumes volumes_;
  Volumes::value_type* last_ = nullptr;
};

}  // namespace

void Legs::add(std::pair<int, int> kind, const Route& route, Bytes total) {
  constexpr double most = 1e18;  // This cap keeps absurd sizes from overflowing the integer.
  const std::int64_t amount = std::llround(std::min(total.value / route.streams, most));
  if (amount > 0) routes_[{kind, amount}] += route;
}

std::vector<Leg> Legs::list(bool yields) && {
  std::vector<Leg> legs;
  for (auto& [key, route] : routes_) {
    route.merge();
    route.yields = yields;
    legs.push_back({std::move(route), key.second});
  }
  return legs;
}

void Background::add_phase(Seconds fixed, std::vector<Leg> legs) {
  if (fixed > Seconds{} && !legs.empty()) phases.push_back({Leg{{}, to_time(fixed).count()}});
  phases.push_back(std::move(legs));
}

void add_routes(const Background* transfer, std::vector<const Route*>& routes) {
  if (transfer == nullptr) return;
  for (const Leg& leg : transfer->phases | std::views::join) routes.push_back(&leg.route);
}

InFlight in_phase(const Background& transfer, int number, int phase) {
  if (phase == std::ssize(transfer.phases)) return {};
  InFlight flight{number, phase};
  for (const Leg& leg : transfer.phases[phase]) flight.left.push_back(leg.amount);
  return flight;
}

CopyOrder all_copies(const Placement& placement, const ReplicationPlan& replication) {
  return {numbers_below(placement.workers().size()), numbers_below(replication.copies.size())};
}

Background copy_transfer(const Placement& placement, const ReplicationPlan& replication,
                         const CopyOrder& order) {
  const Workload& workload = placement.workload();
  const Software& software = replication.software;
  Fabric fabric = placement.fabric();
  fabric.set_software(software);
  const auto destination = [&](Place host) { return replication.on_disk ? Place::disk(host.node) : host; };
  std::vector<Bytes> sizes(placement.stages());  // Cached per stage, since its workers have equal sizes.
  const auto size = [&](const Worker& worker, auto shards) {
    Bytes& known = sizes[worker.stage];
    return known > Bytes{} ? known : known = size_of(workload, shards());
  };

  Legs direct;
  HostVolumes volumes;
  for (const int index : order.copies) {
    const Copy& copy = replication.copies[index];
    const Worker& worker = placement.workers()[copy.worker];
    const Bytes bytes = size(worker, [&] { return copy_shards(placement, replication, copy); });
    if (replication.runs_forward) {
      direct.add({worker.stage, copy.buffer}, fabric.between(worker.gpus, copy.holders), bytes);
      continue;
    }
    const std::vector<Place> hosts = hosts_for(worker, copy.holders);
    for (std::size_t rank = 0; rank < hosts.size(); ++rank)
      volumes.add(worker.gpus[rank].node, destination(hosts[rank]), {worker.stage, copy.buffer},
                  bytes / static_cast<double>(hosts.size()));
  }
  Background transfer;
  if (replication.runs_forward) {
    transfer.add_phase(software.move.fixed, std::move(direct).list());
    transfer.end_snapshot();
    return transfer;
  }

  std::ranges::fill(sizes, Bytes{});
  Legs snapshots;
  for (const int index : order.snapshots) {
    const Worker& worker = placement.workers()[index];
    const Bytes bytes = size(worker, [&] { return snapshot_shards(placement, replication, worker); });
    snapshots.add({worker.stage, 0}, fabric.between(worker.gpus, hosts_for(worker, worker.gpus)), bytes);
    if (!replication.on_disk) continue;
    for (const Place gpu : worker.gpus)
      volumes.add(gpu.node, Place::disk(gpu.node), {worker.stage, 0},
                  bytes / static_cast<double>(worker.gpus.size()));
  }
  transfer.add_phase(software.snapshot.fixed, std::move(snapshots).list());
  transfer.end_snapshot();
  // The same flows repeat for each snapshot, so the fixed cost of setting up a move is not paid.
  transfer.add_phase({}, volumes.legs(fabric, replication.yields));
  return transfer;
}

Background checkpoint_transfer(const Placement& placement, bool through_host, const Software& software) {
  Fabric fabric = placement.fabric();
  fabric.set_software(software);
  // Scenarios that differ only in the storage's bandwidths share their placements.
  fabric.set_storage(placement.workload().cluster.storage);
  Legs from_gpus;
  HostVolumes volumes;
  for (const Worker& worker : placement.workers()) {
    const Bytes each = checkpoint_bytes(placement, worker.stage);
    const std::vector<Place> to =
        through_host ? hosts_for(worker, worker.gpus) : std::vector(worker.gpus.size(), Place::storage());
    from_gpus.add({worker.stage, 0}, fabric.between(worker.gpus, to),
                  each * static_cast<double>(worker.gpus.size()));
    for (const Place gpu : worker.gpus) volumes.add(gpu.node, Place::storage(), {worker.stage, 0}, each);
  }
  Background transfer;
  transfer.add_phase((through_host ? software.snapshot : software.save).fixed, std::move(from_gpus).list());
  transfer.end_snapshot();
  if (through_host) transfer.add_phase(software.save.fixed, volumes.legs(fabric));
  return transfer;
}

Background timed_transfer(std::initializer_list<Time> phases) {
  Background transfer;
  for (const Time time : phases) transfer.phases.push_back({Leg{{}, time.count()}});
  return transfer;
}

}  // namespace elsim::inline step
