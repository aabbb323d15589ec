#include "sim/layout/shard_map.hpp"

#include <cmath>
#include <utility>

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

/// Lists the shards of workers. It works out how a stage is cut only once for consecutive workers of that
/// stage.
class ShardLister {
 public:
  ShardLister(const Placement& placement, Selection selection)
      : placement_(&placement), selection_(selection) {}

  /// Appends the shards of each of the worker's GPUs. The shards of GPU `rank` are located at `places[rank]`.
  void append(ShardMap& into, const Worker& worker, const std::vector<Place>& places) {
    if (std::exchange(stage_, worker.stage) != worker.stage) cut_stage();
    for (const auto& [whole, grid, tp, cuts] : rows_) {
      const double pieces = grid.ep * tp * cuts;
      for (int rank = 0; rank < std::ssize(places); rank += selection_.width) {
        const int gpu = worker.replica * static_cast<int>(worker.gpus.size()) + rank;
        const int piece =
            (grid.ep_rank(gpu) * tp + gpu / selection_.width % tp) * cuts + grid.peer(gpu) % cuts;
        into.push_back(
            {{whole.kind, whole.part, whole.blocks, piece / pieces, (piece + 1) / pieces}, places[rank]});
      }
    }
  }
  ShardMap of(const Worker& worker, const std::vector<Place>& places) && {
    ShardMap shards;
    append(shards, worker, places);
    return shards;
  }

 private:
  /// A slice of the stage, and how tp and ZeRO cut it.
  struct Row {
    Slice whole;
    PartGrid grid;
    int tp = 1;
    int cuts = 1;
  };

  void cut_stage() {
    const Workload& workload = placement_->workload();
    const Layout& layout = placement_->layout();
    std::vector<std::pair<BlockRange, int>> ranges;
    for (const BlockRange blocks : held_blocks(*workload.model, layout, stage_, selection_.embeddings))
      std::ranges::copy(layout.stage(stage_).by_tp(blocks), std::back_inserter(ranges));
    rows_.clear();
    for (const Part part : parts) {
      const PartGrid grid = grid_of(layout, stage_, part);
      const Sharding sharding = sharding_of(layout, stage_, part);
      for (const StateKind kind : state_kinds) {
        if (selection_.weights_only && kind != StateKind::weights) continue;
        for (const auto& [blocks, whole_tp] : ranges) {
          const int tp = (part == Part::dense ? whole_tp : grid.tp) / selection_.width;
          if (const Slice whole{kind, part, blocks}; size_of(workload, whole) > Bytes{})
            rows_.push_back({whole, grid, tp, cuts_of(sharding, kind, selection_)});
        }
      }
    }
  }

  const Placement* placement_;
  Selection selection_;
  int stage_ = -1;
  std::vector<Row> rows_;
};

Selection in_copies(const ReplicationPlan& replication, TpSymmetry symmetry) {
  if (replication.runs_forward) return {symmetry.width};
  // A recovery needs every optimizer shard anyway, so a copy of one shard needs only the matching weights.
  const bool weights_only = replication.payload == Payload::weights;
  return {symmetry.width, replication.embeddings, weights_only, !weights_only};
}

Selection in_snapshots(const ReplicationPlan& replication, TpSymmetry symmetry) {
  if (replication.payload == Payload::gradients)
    return {.width = symmetry.width, .embeddings = replication.embeddings, .optimizer_shard = true};
  // A surviving worker rolls back to its own snapshot, so the snapshot must be complete even if less is sent
  // to the holders.
  return {.width = symmetry.width, .weights_only = replication.payload == Payload::weights};
}

std::vector<Place> places_of(const ReplicationPlan& replication, const Worker& source, const Copy& copy) {
  return replication.runs_forward ? source.paired_with(copy.holders) : hosts_for(source, copy.holders);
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
  ShardLister lister(placement, {symmetry.width});
  for (const Worker& worker : placement.workers()) lister.append(shards, worker, worker.gpus);
  return shards;
}

ShardMap copy_shards(const Placement& placement, const ReplicationPlan& replication, const Copy& copy,
                     TpSymmetry symmetry) {
  const Worker& source = placement.workers()[copy.worker];
  return ShardLister(placement, in_copies(replication, symmetry))
      .of(source, places_of(replication, source, copy));
}

ShardMap snapshot_shards(const Placement& placement, const ReplicationPlan& replication, const Worker& worker,
                         TpSymmetry symmetry) {
  return ShardLister(placement, in_snapshots(replication, symmetry))
      .of(worker, hosts_for(worker, worker.gpus));
}

ShardMap replicated_shards(const Placement& placement, const ReplicationPlan& replication,
                           TpSymmetry symmetry) {
  ShardMap all;
  ShardLister copies(placement, in_copies(replication, symmetry));
  for (const Copy& copy : replication.copies) {
    const Worker& source = placement.workers()[copy.worker];
    copies.append(all, source, places_of(replication, source, copy));
  }
  if (replication.takes_snapshots()) {
    ShardLister snapshots(placement, in_snapshots(replication, symmetry));
    for (const Worker& worker : placement.workers())
      snapshots.append(all, worker, hosts_for(worker, worker.gpus));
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
