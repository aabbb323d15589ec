#include "sim/layout/memory.hpp"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "sim/layout/schedule.hpp"
#include "sim/layout/shard_map.hpp"

namespace elsim::inline layout {
namespace {

// A holder keeps the previous version of a copy until the next one has arrived everywhere.
constexpr double versions_held = 2;
// ZeRO 3's weights and offloaded moments are both fetched a layer at a time: one layer is in use while the
// next is in transit.
constexpr double layers_buffered = 2;

/// Returns the stage's peak activation memory by replaying its schedule. Except under GPipe, the schedule
/// repeats once the pipeline is full, so a limited number of micro-batches is enough.
Footprint peak_activations(const Model& model, const Layout& layout, int stage, const PassShape& shape) {
  const std::vector<BlockCost> costs = model.costs(shape);
  Footprint peak;
  std::vector<Bytes> by_chunk;
  for (const BlockRange chunk : layout.chunks_of(stage)) {
    const Footprint footprint = model.footprint(shape, chunk, costs);
    by_chunk.push_back(footprint.kept);
    peak.once = std::max(peak.once, footprint.once);
    peak.workspace = std::max(peak.workspace, footprint.workspace);
  }
  const int enough = 4 * layout.position(stage).length;
  const int microbatches = layout.options.schedule == Schedule::gpipe
                               ? layout.microbatches()
                               : std::min(layout.microbatches(), enough);
  Bytes held;
  for (const Pass& pass : passes_of(layout, stage, 0, microbatches)) {
    if (pass.kind == Pass::Kind::forward) held += by_chunk[pass.chunk];
    if (pass.kind == closing_pass(layout.options.schedule)) held = held - by_chunk[pass.chunk];
    peak.kept = std::max(peak.kept, held);
  }
  return peak;
}

/// Returns one GPU's shares of the stage's largest layer. With `embeddings`, the embedding and the head count
/// as layers too.
Shares largest_unit(const Model& model, const Layout& layout, int stage, bool embeddings) {
  Params largest;
  for (const BlockRange range : held_blocks(model, layout, stage, embeddings)) {
    Params params;
    for (int block = range.first; block < range.end; ++block) {
      if (model.starts_layer(block)) params = {};
      params += model.params({block, block + 1});
      if (params.total() > largest.total()) largest = params;
    }
  }
  return shares_of(layout, stage, largest);
}

/// Returns each rank's GPU memory for redundancy: the buffers that send and receive gradients, and any copies
/// that are kept on GPUs.
std::vector<Bytes> gradient_buffers(const Placement& placement, const ReplicationPlan& replication) {
  const Workload& workload = placement.workload();
  const Cluster& cluster = workload.cluster;
  std::vector<Bytes> totals(static_cast<std::size_t>(placement.fabric().nodes()) * cluster.gpus_per_node);
  if (!replication.sends_gradients()) return totals;
  std::vector<Bytes> replicas(placement.stages());
  std::vector<GradientSends> sends(placement.stages());
  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Shares held = held_shares(*workload.model, placement.layout(), stage, replication.embeddings);
    replicas[stage] = held.replica_bytes(workload.training.bytes_per_param);
    sends[stage] = gradient_sends(placement, replication, stage);
  }
  const int microbatches = placement.layout().microbatches();
  constexpr int send_buffer = 2;
  std::vector<std::array<Bytes, 3>> each(totals.size());
  for (const Copy& copy : replication.copies) {
    const Worker& source = placement.workers()[copy.worker];
    Bytes size = replicas[source.stage];
    if (!replication.runs_forward) {
      size = sends[source.stage].largest(copy, microbatches);
      for (const Place gpu : source.gpus) {
        Bytes& buffer = each[rank_of(cluster, gpu)][send_buffer];
        buffer = std::max(buffer, size);
      }
    }
    const double split = static_cast<double>(source.gpus.size()) / static_cast<double>(copy.holders.size());
    for (const Place holder : copy.holders) {
      Bytes& buffer = each[rank_of(cluster, holder)][copy.buffer];
      buffer = std::max(buffer, size * split);
    }
  }
  for (std::size_t gpu = 0; gpu < totals.size(); ++gpu)
    totals[gpu] = each[gpu][0] + each[gpu][1] + each[gpu][send_buffer];
  return totals;
}

/// Returns the memory use of one GPU of the stage without redundancy.
Memory unprotected_memory(const Workload& workload, const Layout& layout, int stage, const PassShape& shape) {
  const Model& model = *workload.model;
  const Shares held = held_shares(model, layout, stage);
  Memory memory = gpu_memory(workload, held, largest_unit(model, layout, stage, true).run,
                             largest_unit(model, layout, stage, false).moments,
                             peak_activations(model, layout, stage, shape));
  if (keeps_stage_whole(model, layout, stage)) {
    const BytesPerParam& per = workload.training.bytes_per_param;
    memory.reserved += per.weights * (held.run - held.weights) + per.gradients * (held.run - held.gradients);
  }
  return memory;
}

/// Adds the state of an absent worker (the guest) to the runner that stores it. A dp peer already has any
/// state that is not sharded.
void add_guest_state(Memory& runner, const Memory& guest, const Sharding& cuts, bool is_peer) {
  if (!is_peer || cuts.weights > 1) runner.weights += guest.weights;
  if (!is_peer || cuts.gradients > 1) runner.gradients += guest.gradients;
  if (!is_peer || cuts.moments > 1) runner.optimizer += guest.optimizer;
}

}  // namespace

std::vector<Bytes> hosted_copies(const Placement& placement, const ReplicationPlan& replication) {
  const Workload& workload = placement.workload();
  std::vector<Bytes> hosts(placement.fabric().nodes());
  if (replication.runs_forward) return hosts;
  const bool rebuilds_weights =
      replication.sends_gradients() && workload.training.bytes_per_param.master > Bytes{};
  // All workers of a stage hold the same amount, so it is computed once. The key is the stage and the send
  // interval, which is 0 for a worker's own snapshot.
  std::map<std::pair<int, int>, Bytes> known;
  const auto add = [&](const Worker& worker, const Copy* copy) {
    const auto [entry, added] = known.try_emplace({worker.stage, copy != nullptr ? copy->every : 0});
    if (added) {
      ShardMap held = copy != nullptr ? copy_shards(placement, replication, *copy)
                                      : snapshot_shards(placement, replication, worker);
      if (rebuilds_weights)
        std::erase_if(held, [](const Shard& each) { return each.slice.kind == StateKind::weights; });
      entry->second = size_of(workload, held) / static_cast<double>(worker.gpus.size());
      if (replication.sends_gradients() && copy != nullptr)
        entry->second += gradient_sends(placement, replication, worker.stage)
                             .largest(*copy, placement.layout().microbatches());
    }
    for (const Place host : hosts_for(worker, copy != nullptr ? copy->holders : worker.gpus))
      hosts[host.node] += entry->second;
  };
  for (const Copy& copy : replication.copies) add(placement.workers()[copy.worker], &copy);
  if (replication.takes_snapshots()) {
    for (const Worker& worker : placement.workers()) add(worker, nullptr);
  }
  return hosts;
}

Memory gpu_memory(const Workload& workload, const Shares& held, double gathered_layer, double fetched_layer,
                  const Footprint& activations) {
  const BytesPerParam& per = workload.training.bytes_per_param;
  const Optimizer& optimizer = workload.training.optimizer;
  const double gathered = held.weights < held.run ? layers_buffered * gathered_layer : 0;
  const double buffered = optimizer.zero_copy ? 0 : layers_buffered * fetched_layer;
  Memory memory{.weights = per.weights * held.weights,
                .gradients = per.gradients * held.gradients,
                .optimizer = per.master * held.master + (per.moments - optimizer.offloaded) * held.moments +
                             optimizer.offloaded * buffered,
                .activations = activations.kept + activations.once,
                .host = optimizer.offloaded * held.moments};
  memory.reserved =
      workload.model->reserved({held.gradients, held.moments, memory.weights, per.weights * gathered,
                                memory.activations, activations.workspace});
  return memory;
}

std::vector<Memory> memory_by_rank(const Placement& placement, const ReplicationPlan& replication,
                                   const CheckpointMemory& checkpoints) {
  const Workload& workload = placement.workload();
  const std::vector<Bytes> buffers = gradient_buffers(placement, replication);
  std::vector<Bytes> hosts = hosted_copies(placement, replication);
  for (std::size_t node = 0; node < hosts.size(); ++node)
    hosts[node] =
        hosts[node] * versions_held + (checkpoints.tiers.empty() ? Bytes{} : checkpoints.tiers[node]);
  std::vector<Memory> ranks(std::min<std::size_t>(placement.layout().gpus(), buffers.size()));
  std::map<std::pair<int, int>, Memory> known;  // Keyed by stage and micro-batch size.
  for (const Worker& worker : placement.workers()) {
    const PassShape shape = placement.shape(worker, 0);
    const auto [entry, added] = known.try_emplace({worker.stage, shape.sequences});
    if (added) entry->second = unprotected_memory(workload, placement.layout(), worker.stage, shape);
    const Bytes staged = checkpoints.via_host ? checkpoint_bytes(placement, worker.stage) : Bytes{};
    for (const Place gpu : worker.gpus) {
      hosts[gpu.node] += entry->second.host + staged;
      if (worker.absent()) continue;
      Memory& memory = ranks[rank_of(workload.cluster, gpu)] = entry->second;
      memory.redundancy = buffers[rank_of(workload.cluster, gpu)];
    }
  }
  for (const StandIn& stand_in : placement.layout().stand_ins) {
    const Worker& guest = placement.workers()[stand_in.worker];
    const Memory& needs = known.at({guest.stage, placement.shape(guest, 0).sequences});
    const Sharding cuts = sharding_of(placement.layout(), guest.stage, Part::dense);
    for (const int index : stand_in.runners) {
      const Worker& runner = placement.workers()[index];
      for (const Place gpu : runner.gpus) {
        Memory& own = ranks[rank_of(workload.cluster, gpu)];
        own.activations += needs.activations * (1.0 / static_cast<double>(stand_in.runners.size()));
        if (index == stand_in.runners.front()) add_guest_state(own, needs, cuts, runner.stage == guest.stage);
      }
    }
  }
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    ranks[rank].host = hosts[rank / workload.cluster.gpus_per_node];
  return ranks;
}

std::vector<Memory> memory_by_stage(const Placement& placement, const ReplicationPlan& replication,
                                    const CheckpointMemory& checkpoints) {
  const std::vector<Memory> ranks = memory_by_rank(placement, replication, checkpoints);
  std::vector<Memory> stages(placement.stages());
  for (const Worker& worker : placement.workers()) {
    if (worker.absent()) continue;
    Memory& fullest = stages[worker.stage];
    for (const Place gpu : worker.gpus) {
      const Memory& memory = ranks[rank_of(placement.workload().cluster, gpu)];
      const Bytes host = std::max(fullest.host, memory.host);
      if (memory.total() > fullest.total()) fullest = memory;
      fullest.host = host;
    }
  }
  return stages;
}

std::optional<std::string> memory_shortage(const Cluster& cluster, const std::vector<Memory>& stages) {
  const auto gpu = std::ranges::max_element(stages, {}, &Memory::total);
  if (gpu->total() > cluster.gpu.memory) {
    const std::string buffers =
        gpu->redundancy > Bytes{} ? fmt::format(" ({} of it for redundancy)", to_text(gpu->redundancy)) : "";
    return fmt::format("stage {} needs {} on each GPU{}, {} more than the {} there is", gpu - stages.begin(),
                       to_text(gpu->total()), buffers, to_text(gpu->total() - cluster.gpu.memory),
                       to_text(cluster.gpu.memory));
  }
  const auto host = std::ranges::max_element(stages, {}, &Memory::host);
  if (host->host > cluster.host.memory) {
    return fmt::format("stage {} needs {} of host memory, {} more than the {} there is",
                       host - stages.begin(), to_text(host->host), to_text(host->host - cluster.host.memory),
                       to_text(cluster.host.memory));
  }
  return std::nullopt;
}

}  // namespace elsim::inline layout
