#include "sim/step/zero.hpp"

#include "sim/layout/shares.hpp"

namespace elsim::inline step {
namespace {

/// Groups the stage's GPUs that run the same parameters and have the same `key(peer)`, which must be less
/// than `keys`. The groups of GPUs whose links the fabric omits are left out.
template <class Key>
Groups groups_of(const Placement& placement, int stage, PartGrid grid, int keys, Key key) {
  Groups groups(static_cast<std::size_t>(grid.pieces()) * keys);
  for (int replica = 0; replica < placement.replicas(stage); ++replica) {
    const std::vector<Place>& gpus = placement.worker(replica, stage).gpus;
    for (int rank = 0; rank < std::ssize(gpus); rank += placement.fabric().twins()) {
      const int gpu = replica * static_cast<int>(gpus.size()) + rank;
      groups[grid.piece(gpu) * keys + key(grid.peer(gpu))].push_back(gpus[rank]);
    }
  }
  std::erase_if(groups, [](const std::vector<Place>& group) { return group.empty(); });
  return groups;
}

}  // namespace

ZeroCollectives::ZeroCollectives(TaskGraph& graph, const Placement& placement, int stage)
    : bytes_(placement.workload().training.bytes_per_param),
      bucket_(bucket_params(placement.layout().options.zero,
                            sharding_of(placement.layout(), stage, Part::dense).peers)) {
  const Layout& layout = placement.layout();
  if (layout.options.zero == 1 && !placement.workload().model->scatters_gradients())
    reduction_ = Collective::all_reduce;
  for (const Part part : parts) {
    if (part == Part::experts && placement.workload().model->experts() == 0) continue;
    const PartGrid grid = grid_of(layout, stage, part);
    const Sharding sharding = sharding_of(layout, stage, part);
    const int group = sharding.group;
    const auto peers = [&](int level, int ranks, auto key) {
      const auto all = [&] {
        return std::vector<Communicator::PipelineGroups>{
            {-1, groups_of(placement, stage, grid, sharding.peers / ranks, key)}};
      };
      const RouteName name{RouteName::Role::dp, {stage, static_cast<int>(part), level}};
      return Communicator(graph, placement.fabric(), name, ranks, Traffic::dp, all);
    };
    peers_.push_back({part, group, 1.0 / grid.pieces(),
                      peers(0, group, [&](int peer) { return peer / group; }),
                      peers(1, sharding.peers / group, [&](int peer) { return peer % group; })});
  }
}

void ZeroCollectives::append(Series& series, TaskId& last, const Communicator& peers, Collective collective,
                             Bytes tensor) {
  const Seconds time = peers.time(collective, tensor);
  if (time == Seconds{} && series.start != no_task) return;
  series.end = last = peers.add(collective, tensor, {last});
  if (series.start == no_task) series.start = last;
  series.time += time;
}

bool ZeroCollectives::fills_bucket(const Params& params) const {
  double own = 0;
  for (const Peers& peers : peers_) own += params.of(peers.part) * peers.per_gpu;
  return own > bucket_;
}

ZeroCollectives::Series ZeroCollectives::gather(const Params& params) {
  Series series;
  for (const Peers& peers : peers_) {
    append(series, gathered_, peers.within, Collective::all_gather,
           bytes_.weights * params.of(peers.part) * peers.per_gpu);
  }
  return series;
}

ZeroCollectives::Series ZeroCollectives::reduce(const Params& params, bool final) {
  Series series;
  for (const Peers& peers : peers_) {
    const Bytes gradients = bytes_.gradients * params.of(peers.part) * peers.per_gpu;
    append(series, reduced_, peers.within, reduction_, gradients);
    if (final) append(series, reduced_, peers.across, Collective::all_reduce, gradients / peers.group);
  }
  return series;
}

}  // namespace elsim::inline step
