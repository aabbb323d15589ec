#include "sim/layout/shard_map.hpp"

#include <cmath>

#include "sim/layout/shares.hpp"

namespace elsim::inline layout {
namespace {

/// Which parts of a worker's state `append` lists, and how they are sharded.
struct Selection {
  int width = 1;  // The `TpSymmetry::width` in use.
  bool embeddings = true;
  bool weights_only = false;
  bool optimizer_shard = false;  // If true, every kind of state is sharded like the moments.
};

int cuts_of(const Sharding& sharding, StateKind kind, Selection selection) {
  if (selection.optimizer_shard || kind == StateKind::moments) return sharding.moments;
  return kind == StateKind::weights ? sharding.weights : sharding.master;
}

/// Appends the shards of each of the worker's GPUs. The shards of GPU `rank` are located at `places[rank]`.
void append(ShardMap& into, const Placement& placement, const Worker& worker, Selection selection,
            const std::vector<Place>& places) {
  const Workload& workload = placement.workload();
  const Layout& layout = placement.layout();
  std::vector<std::pair<BlockRange, int>> ranges;
  for (const BlockRange blocks : held_blocks(*workload.model, layout, worker.stage, selection.embeddings))
    std::ranges::copy(layout.stage(worker.stage).by_tp(blocks), std::back_inserter(ranges));
  for (const Part part : parts) {
    const PartGrid grid = grid_of(layout, worker.stage, part);
    const Sharding sharding = sharding_of(layout, worker.stage, part);
    for (const StateKind kind : state_kinds) {
      if (selection.weights_only && kind != StateKind::weights) continue;
      const int cuts = cuts_of(sharding, kind, selection);
      for (const auto& [blocks, whole_tp] : ranges) {
        const int tp = (part == Part::dense ? whole_tp : grid.tp) / selection.width;
        const double pieces = grid.ep * tp * cuts;
        if (size_of(workload, {kind, part, blocks}) == Bytes{}) continue;
        for (int rank = 0; rank < std::ssize(places); rank += selection.width) {
          const int gpu = worker.replica * static_cast<int>(worker.gpus.size()) + rank;
          const int piece =
              (grid.ep_rank(gpu) * tp + gpu / selection.width % tp) * cuts + grid.peer(gpu) % cuts;
          into.push_back({{kind, part, blocks, piece / pieces, (piece + 1) / pieces}, places[rank]});
        }
      }
    }
  }
}

ShardMap shards_at(const Placement& placement, const Worker& worker, Selection selection,
                   const std::vector<Place>& places) {
  ShardMap shards;
  append(shards, placement, worker, selection, places);
  return shards;
}

}  // namespace

Bytes size_of(const Workload& workload, const Slice& slice) {
  const BytesPerParam& per = workload.training.bytes_per_param;
  const std::array each{per.weights, per.master, per.moments};
  return each[static_cast<std::size_t>(slice.kind)] * workload.model->params(slice.blocks).of(slice.part) *
         (slice.to - slice.from);
}

Bytes size_of(const Workload& workload, const ShardMap& shards) {
  return sum_of(shards, [&](const Shard& shard) { return size_of(workload, shard.slice); });
}

std::vector<Place> hosts_for(const Worker& worker, const std::vector<Place>& gpus) {
  std::vector<Place> hosts = worker.paired_with(gpus);
  for (Place& place : hosts) place = Place::host(place.node);
  return hosts;
}

ShardMap live_shards(const Placement& placement, TpSymmetry symmetry) {
  ShardMap shards;
  for (const Worker& worker : placement.workers())
    append(shards, placement, worker, {symmetry.width}, worker.gpus);
  return shards;
}

ShardMap copy_shards(const Placement& placement, const ReplicationPlan& replication, const Copy& copy,
                     TpSymmetry symmetry) {
  const Worker& source = placement.workers()[copy.worker];
  if (replication.runs_forward)
    return shards_at(placement, source, {symmetry.width}, source.paired_with(copy.holders));
  // A recovery needs every optimizer shard anyway, so a copy of one shard needs only the matching weights.
  const bool weights_only = replication.payload == Payload::weights;
  return shards_at(placement, source, {symmetry.width, replication.embeddings, weights_only, !weights_only},
                   hosts_for(source, copy.holders));
}

ShardMap snapshot_shards(const Placement& placement, const ReplicationPlan& replication, const Worker& worker,
                         TpSymmetry symmetry) {
  // A surviving worker rolls back to its own snapshot, so the snapshot must be complete even if less is sent
  // to the holders.
  Selection selection{.width = symmetry.width, .weights_only = replication.payload == Payload::weights};
  if (replication.payload == Payload::gradients)
    selection = {.width = symmetry.width, .embeddings = replication.embeddings, .optimizer_shard = true};
  return shards_at(placement, worker, selection, hosts_for(worker, worker.gpus));
}

ShardMap replicated_shards(const Placement& placement, const ReplicationPlan& replication,
                           TpSymmetry symmetry) {
  ShardMap all;
  const auto add = [&](const ShardMap& some) { all.insert(all.end(), some.begin(), some.end()); };
  for (const Copy& copy : replication.copies) add(copy_shards(placement, replication, copy, symmetry));
  if (replication.takes_snapshots()) {
    for (const Worker& worker : placement.workers())
      add(snapshot_shards(placement, replication, worker, symmetry));
  }
  for (Shard& shard : all) {
    if (replication.on_disk) shard.place = Place::disk(shard.place.node);
  }
  return all;
}

Slice expanded(Slice slice, TpSymmetry symmetry, int offset) {
  if (symmetry.width == 1) return slice;
  const int pieces = (slice.part == Part::experts ? symmetry.ep : 1) * symmetry.tp / symmetry.width;
  const double piece = std::floor((slice.from + slice.to) / 2 * pieces);
  for (double* bound : {&slice.from, &slice.to})
    *bound = (piece * (symmetry.width - 1) + offset + *bound * pieces) / (pieces * symmetry.width);
  return slice;
}

Place expanded(Place place, int offset) {
  return place.is_gpu() ? Place{place.node, place.gpu + offset} : place;
}

ShardMap expanded(const ShardMap& shards, TpSymmetry symmetry) {
  if (symmetry.width == 1) return shards;
  ShardMap all;
  all.reserve(shards.size() * symmetry.width);
  for (const Shard& shard : shards) {
    const double pieces = std::round(1 / (shard.slice.to - shard.slice.from)) * symmetry.width;
    for (int offset = 0; offset < symmetry.width; ++offset) {
      Slice slice = expanded(shard.slice, symmetry, offset);
      for (double* bound : {&slice.from, &slice.to}) *bound = std::round(*bound * pieces) / pieces;
      all.push_back({slice, expanded(shard.place, offset)});
    }
  }
  return all;
}

GradientSends gradient_sends(const Placement& placement, const ReplicationPlan& replication, int stage) {
  const Workload& workload = placement.workload();
  const Bytes each = workload.training.bytes_per_param.sent_gradients;
  const Shares shares = held_shares(*workload.model, placement.layout(), stage, replication.embeddings);
  // A holder that repeats the forward passes must keep all of its source's weights up to date.
  return {each * shares.gradients, each * (replication.runs_forward ? shares.weights : shares.moments)};
}

Bytes checkpoint_bytes(const Placement& placement, int stage) {
  const Workload& workload = placement.workload();
  const double params = sum_of(placement.layout().stage(stage).chunks,
                               [&](BlockRange chunk) { return workload.model->params(chunk).total(); });
  const auto gpus = static_cast<double>(placement.worker(0, stage).gpus.size() * placement.replicas(stage));
  const auto entries = static_cast<double>(placement.layout().pipelines.size());
  return workload.training.bytes_per_param.state() * params / gpus / entries;
}

}  // namespace elsim::inline layout
