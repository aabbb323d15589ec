#include "sim/transfer/move.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "sim/state/node_index.hpp"
#include "sim/transfer/flow_set.hpp"

namespace elsim::transfer {
namespace {

/// The sum of all transfers that have the same sender, receiver, relay and number of hops.
struct Shipment {
  Place from;
  Place to;
  int relay = 0;
  int hops = 0;
  Bytes bytes;

  auto ends() const { return std::tuple(from, to, relay, hops); }
};

/// Sets `route` to the path from `from` to `to` and on to the relay's GPUs. The relay advances together with
/// the flow that feeds it, like the hops of a pipelined broadcast.
void lay_route(Route& route, const Fabric& fabric, Place from, Place to, const std::vector<int>& relay) {
  route.links.clear();
  route.streams = 0;
  route.latency = {};
  fabric.add(route, from, to);
  Seconds onward;
  for (const int gpu : relay) {
    const Route hop = fabric.between(to, {to.node, gpu});
    for (const auto& [link, use] : hop.links) route.cross(link, {use.bandwidth, route.streams});
    onward = hop.latency;
  }
  route.latency += onward;
}

/// Returns the time that the plan takes in `waves` waves. All waves are identical, so only one is simulated.
/// If a bound shows that the time is above `limit`, the result is that bound.
Seconds time_in_waves(const Fabric& fabric, const TransferPlan& plan, int waves, Fidelity fidelity,
                      Seconds limit) {
  if (plan.transfers.empty()) return {};
  if (const int width = fabric.width(); fidelity == Fidelity::exact && width > 1) {
    Fabric plain = fabric;
    plain.set_width(1);
    return time_in_waves(plain, expanded(plan, {width, width}), waves, fidelity, limit);
  }
  const state::NodeIndex by_node(plan.transfers, [](const Transfer& transfer) {
    return transfer.to.is_storage() ? transfer.from.node : transfer.to.node;
  });
  FlowSet flows;
  std::vector<Shipment> shipments;
  Route route;
  for (int node = 0; node < by_node.nodes(); ++node) {
    shipments.clear();
    for (const int index : by_node[node]) {
      const Transfer& transfer = plan.transfers[index];
      const Shipment one{transfer.from, transfer.to, transfer.relay, transfer.hops};
      auto same = std::ranges::lower_bound(shipments, one.ends(), {}, &Shipment::ends);
      if (same == shipments.end() || same->ends() != one.ends()) same = shipments.insert(same, one);
      same->bytes += transfer.bytes;
    }
    for (const auto& [from, to, relay, hops, bytes] : shipments) {
      lay_route(route, fabric, from, to, plan.relays[relay]);
      // Forwarded data streams through each node on its way, so all hops run at once and only their latencies
      // add up.
      route.latency = route.latency * std::max(hops, 1);
      flows.add(route, bytes / route.streams / fabric.width() / waves);
    }
  }
  const Seconds least = flows.least_time() * waves;
  return least > limit ? least : std::move(flows).time(fidelity) * waves;
}

/// Returns the time that the busiest receiving node needs to take in its bytes over all of its NICs.
Seconds receiving_time(const Cluster& cluster, const Fabric& fabric, const TransferPlan& plan) {
  std::vector<Bytes> entering(fabric.nodes());
  for (const Transfer& transfer : plan.transfers) {
    if (transfer.from.is_storage() ||
        fabric.nvlink_domain(transfer.from.node) != fabric.nvlink_domain(transfer.to.node))
      entering[transfer.to.node] += transfer.bytes;
  }
  return std::ranges::max(entering) / limited(cluster.inter_node.rate(), fabric.software().move.rate);
}

}  // namespace

Move plan_move(const Workload& workload, const Fabric& fabric, const ShardMap& held, const ShardMap& needed,
               Fidelity fidelity, Load load) {
  bool depends_on_storage = false;
  const auto simulate = [&](Forwarding forwarding, Seconds limit) {
    Move move{plan_transfer(workload, fabric, held, needed, forwarding)};
    move.staging = stage_transfers(workload, fabric, held, needed, move.plan);
    depends_on_storage |= std::ranges::any_of(move.plan.transfers, &Place::is_storage, &Transfer::from);
    move.time = time_in_waves(fabric, move.staging.parking, 1, fidelity, limit) +
                time_in_waves(fabric, move.plan, move.staging.waves, fidelity, limit);
    return move;
  };
  Move move = simulate({load, false}, {std::numeric_limits<double>::infinity()});
  constexpr double worthwhile = 1.01;
  if (move.plan.has_fan_out && move.time > receiving_time(workload.cluster, fabric, move.plan) * worthwhile) {
    if (Move forwarded = simulate({load, true}, move.time / worthwhile);
        forwarded.time * worthwhile < move.time)
      move = std::move(forwarded);
  }
  move.bytes = move.plan.bytes();
  move.depends_on_storage = depends_on_storage;
  std::vector<bool> sends(fabric.nodes());
  for (const Transfer& transfer : move.staging.parking.transfers) sends[transfer.from.node] = true;
  for (const Transfer& transfer : move.plan.transfers) {
    if (transfer.from.is_storage()) move.storage_bytes += transfer.bytes;
    if (!transfer.from.is_storage()) sends[transfer.from.node] = true;
  }
  for (int node = 0; node < fabric.nodes(); ++node) {
    if (sends[node]) move.senders.push_back(node);
  }
  if (!move.plan.transfers.empty())
    move.time += (move.storage_bytes > Bytes{} ? fabric.software().load : fabric.software().move).fixed;
  return move;
}

Background in_background(const Fabric& fabric, const TransferPlan& plan) {
  std::map<std::tuple<Place, Place, int>, Bytes> shipments;
  for (const Transfer& transfer : plan.transfers)
    shipments[{transfer.from, transfer.to, transfer.relay}] += transfer.bytes;
  Legs legs;
  Route route;
  for (const auto& [ends, bytes] : shipments) {
    lay_route(route, fabric, std::get<0>(ends), std::get<1>(ends), plan.relays[std::get<2>(ends)]);
    legs.add({}, route, bytes);
  }
  Background transfer;
  transfer.add_phase(fabric.software().move.fixed, std::move(legs).list());
  return transfer;
}

}  // namespace elsim::transfer
