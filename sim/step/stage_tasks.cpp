#include "sim/step/stage_tasks.hpp"

#include <algorithm>
#include <utility>

#include "sim/base/lists.hpp"
#include "sim/layout/shares.hpp"

namespace elsim::inline step {
namespace {

/// Returns the stage's ep groups. The GPUs of one group hold different experts.
Groups ep_groups(const Placement& placement, int stage) {
  const PartGrid grid = grid_of(placement.layout(), stage, Part::experts);
  Groups groups(placement.replicas(stage) * placement.worker(0, stage).gpus.size() / grid.ep);
  for (int replica = 0, gpu = 0; replica < placement.replicas(stage); ++replica) {
    for (const Place place : placement.worker(replica, stage).gpus) {
      groups[grid.peer(gpu) * grid.tp + gpu % grid.tp].push_back(place);
      ++gpu;
    }
  }
  return groups;
}

/// Returns the ZeRO stage whose collectives the stage runs, which is 0 if there are no other ranks to shard
/// over.
int zero_of(const Placement& placement, int stage) {
  const Layout& layout = placement.layout();
  if (sharding_of(layout, stage, Part::dense).group == 1) return 0;
  return keeps_stage_whole(*placement.workload().model, layout, stage) ? 1 : layout.options.zero;
}

}  // namespace

StageTasks::StageTasks(StepGraph& step, const StepSpec& spec, const PipelineClasses& classes,
                       PassTimer& timer, int stage)
    : step_(&step),
      placement_(&spec.placement),
      folding_(&spec.folding),
      timer_(&timer),
      stage_(stage),
      zero_(zero_of(spec.placement, stage)),
      overlaps_(sharding_of(placement_->layout(), stage, Part::dense).peers > 1 &&
                placement_->workload().training.overlap_dp),
      dp_(step.graph, spec.placement, stage),
      ep_(
          step.graph, placement_->fabric(), {RouteName::Role::ep, {stage}}, placement_->layout().ep,
          Traffic::ep,
          [&] { return std::vector<Communicator::PipelineGroups>{{-1, ep_groups(spec.placement, stage)}}; },
          routing_of(placement_->workload())),
      completed_(spec.start.microbatch) {
  const Placement& placement = spec.placement;
  const int first = spec.start.microbatch;
  // A replica with a smaller batch still takes part in every collective, with passes that take no time.
  const int end = placement.layout().microbatches();
  form_worker_classes(spec, classes);
  share_passes(spec);
  passes_ = passes_of(placement.layout(), stage, first, end);
  for (const Pass& pass : passes_) add_pass(pass, first, end);
  if (zero_ < 2 && !overlaps_)
    add_reduce(held_params(*placement.workload().model, placement.layout(), stage), true);
  for (const auto& [sharer, owner] : sharing_) {
    worker_classes_[sharer].passes = worker_classes_[owner].passes;
    worker_classes_[sharer].accumulations = worker_classes_[owner].accumulations;
  }
}

void StageTasks::add_pass(Pass pass, int first, int end) {
  const bool forward = pass.kind == Pass::Kind::forward;
  const bool closes = pass.kind == closing_pass(placement_->layout().options.schedule);
  // Under DualPipe a chunk runs only every second micro-batch.
  const int directions = placement_->layout().is_bidirectional() ? 2 : 1;
  const bool final = pass.microbatch + directions >= end;
  // With overlap, ZeRO 1 and 2 gather the weights from the last update during the step's first forward pass.
  const bool gathers = zero_ == 3 ? pass.kind != Pass::Kind::weights
                                  : zero_ > 0 && overlaps_ && forward && pass.microbatch < first + directions;
  const bool reduces = closes && (zero_ >= 2 || (final && overlaps_));
  const BlockRange chunk = chunks_[pass.chunk];
  const auto add = [&](BlockRange blocks) {
    step_->graph.owner = worker_classes_.front().owner(pass);
    add_segment(pass, blocks, gathers ? add_gather(params_of(blocks)) : no_task);
    step_->graph.owner = worker_classes_.front().owner(pass);
    if (reduces) add_reduce(params_of(blocks), final);
  };
  if (gathers || (reduces && overlaps_)) {
    std::ranges::for_each(buckets_in(chunk, forward), add);
  } else {
    add(chunk);
  }
  if (!closes || (pass.chunk != 0 && directions == 1)) return;
  for (const int i : computing_) {
    worker_classes_[i].accumulations[completed_].done = reduces ? reduced_ : streams_[i].last;
    streams_[i].accumulated = completed_;
  }
  ++completed_;
}

/// Splits a chunk into buckets of whole layers, in the order in which the pass runs them. Each bucket gets
/// its own dp collective.
std::vector<BlockRange> StageTasks::buckets_in(BlockRange chunk, bool forward) const {
  const Model& model = *placement_->workload().model;
  std::vector<BlockRange> each{{chunk.first, chunk.first}};
  for (int block = chunk.first; block < chunk.end; ++block) {
    // Blocks without weights have no collective to overlap, so they join the previous bucket.
    const bool apart = model.starts_layer(block) && dp_.fills_bucket(params_of(each.back())) &&
                       params_of({block, chunk.end}).total() > 0;
    if (apart) each.push_back({block, block});
    ++each.back().end;
  }
  if (!forward) std::ranges::reverse(each);
  return each;
}

Params StageTasks::params_of(BlockRange blocks) const {
  const Model& model = *placement_->workload().model;
  const Stage& stage = placement_->layout().stage(stage_);
  Params params = stage.operators.empty() ? model.params(blocks) : resident_params(model, stage, blocks);
  if (blocks.end == model.blocks() && borrows_embedding(model, placement_->layout(), stage_))
    params += model.params({0, 1});
  return params;
}

const StageTasks::PassCost& StageTasks::cost_of(int sequences, Pass::Kind kind, BlockRange blocks) {
  const auto [entry, added] = costs_.try_emplace({blocks, kind, sequences});
  if (added) {
    const Layout& layout = placement_->layout();
    const PassTime time = timer_->time(layout.shape(stage_, sequences), blocks, kind,
                                       closing_pass(layout.options.schedule) == Pass::Kind::weights);
    entry->second = {time,
                     {bytes_of(Collective::all_reduce, layout.stage(stage_).tp, time.tp.tensor),
                      bytes_of(Collective::all_gather, layout.options.cp, time.cp.tensor),
                      time.ep.tensor * routing_of(placement_->workload()).fanout(layout.ep, layout.ep).near}};
  }
  return entry->second;
}

void StageTasks::add_segment(Pass pass, BlockRange blocks, TaskId weights) {
  Exchange routed;
  std::vector<TaskId> gates;
  std::pair<int, const PassCost*> last{-1, nullptr};  // Most classes run the same number of sequences.
  for (const int i : computing_) {
    WorkerClass& worker_class = worker_classes_[i];
    KernelStream& stream = streams_[i];
    if (!worker_class.runs(pass.microbatch)) continue;
    step_->graph.owner = worker_class.owner(pass);
    const Worker& lead = worker_class.lead();
    if (const int sequences = placement_->sequences(lead.first_lane, lead.end_lane, pass.microbatch);
        last.second == nullptr || sequences != last.first)
      last = {sequences, &cost_of(sequences, pass.kind, blocks)};
    const PassCost& time = *last.second;
    if (time.ep.tensor > routed.tensor) routed = time.ep;
    const bool overlaps = ep_.is_flow() && time.ep.hidden > Bytes{};
    if (overlaps) gates.push_back(step_->graph.add({}, {stream.last, weights}));
    Span span = add_compute(worker_class, stream, time, overlaps ? gates.back() : weights);
    if (overlaps) span.start = gates.back();
    Span& whole = worker_class.passes.at(pass);
    whole = {whole.start == no_task ? span.start : whole.start, span.end};
    if (stream.accumulated >= 0)
      worker_class.accumulations[std::exchange(stream.accumulated, -1)].following = span.start;
    stream.before_last = std::exchange(stream.last, span.end);
  }
  beside_ = {};
  if (ep_.is_flow() && routed.count > 0) add_expert_traffic(pass, routed, gates);
}

void StageTasks::add_expert_traffic(Pass pass, const Exchange& routed, const std::vector<TaskId>& gates) {
  step_->graph.owner = worker_classes_.front().owner(pass);
  const auto part = [&](double share, TaskId after) {
    return ep_.add(Collective::all_to_all, routed.tensor * share, {after}, routed.count * share);
  };
  const TaskId hidden = gates.empty() ? no_task : part(routed.hidden_share(), no_task);
  for (const TaskId gate : gates) step_->graph.order(gate, hidden);
  const TaskId exchange = part(1 - routed.hidden_share(), hidden);
  for (const int i : computing_) {
    if (!worker_classes_[i].runs(pass.microbatch)) continue;
    step_->graph.order(streams_[i].last, exchange);
    worker_classes_[i].passes.at(pass).end = streams_[i].last = exchange;
  }
}

Span StageTasks::add_compute(const WorkerClass& worker_class, const KernelStream& stream,
                             const PassCost& time, TaskId weights) {
  TaskGraph& graph = step_->graph;
  const auto unless_flow = [&](const Communicator& peers, Traffic traffic, Seconds added) {
    if (peers.is_flow()) return Seconds{};
    const auto kind = static_cast<std::size_t>(traffic);
    step_->inlined_bytes[stage_][kind] += time.sent[kind] * worker_class.gpu_count();
    return added;
  };
  const InlineTraffic inlined{unless_flow(stream.tp, Traffic::tp, time.inlined.tp),
                              unless_flow(stream.cp, Traffic::cp, time.inlined.cp),
                              unless_flow(ep_, Traffic::ep, time.inlined.ep),
                              std::min(beside_, time.compute) * interference_};
  const Seconds compute = time.compute / worker_class.speed;
  step_->busy += (compute + inlined.without(std::nullopt)) * worker_class.gpu_count();

  const auto beside = [&](const Communicator& peers, const Exchange& exchange) {
    return peers.is_flow() ? exchange.beside / worker_class.speed : Seconds{};
  };
  const Seconds alone = compute - beside(stream.cp, time.cp) - beside(stream.tp, time.tp);
  const TaskId start =
      graph.add({.time = std::max(alone, Seconds{}), .inlined = inlined, .device = worker_class.device},
                {stream.last, weights});
  TaskId end = start;
  const auto send = [&](const Communicator& peers, Collective collective, const Exchange& exchange) {
    if (!peers.is_flow()) return;
    const double share = exchange.beside > Seconds{} ? exchange.hidden_share() : 0;
    const auto part = [&](double of) {
      return peers.add(collective, exchange.tensor * of, {end}, exchange.count * of);
    };
    if (share > 0) {
      const TaskId hidden = part(share);
      end = graph.add(
          {}, {hidden, graph.add({.time = beside(peers, exchange), .device = worker_class.device}, {end})});
    }
    if (share < 1) end = part(1 - share);
  };
  send(stream.cp, Collective::all_gather, time.cp);
  send(stream.tp, Collective::all_reduce, time.tp);
  return {start, end};
}

TaskId StageTasks::add_gather(const Params& params) {
  // No computation overlaps the first gather of a step.
  const bool hidden = overlaps_ && dp_.has_gathered();
  const ZeroCollectives::Series gather = dp_.gather(params);
  if (zero_ == 3) {
    // There is memory to prefetch only one layer.
    for (const int i : computing_)
      step_->graph.order(overlaps_ ? streams_[i].before_last : streams_[i].last, gather.start);
  }
  if (hidden) beside_ += gather.time;
  return gather.end;
}

void StageTasks::add_reduce(const Params& params, bool final) {
  const ZeroCollectives::Series reduce = dp_.reduce(params, final);
  reduced_ = reduce.end;
  for (const int i : computing_) {
    step_->graph.order(streams_[i].last, reduce.start);
    if (!overlaps_) streams_[i].last = reduce.end;
  }
  if (overlaps_) beside_ += reduce.time;
}

void StageTasks::add_update(TaskId go) {
  step_->graph.owner = worker_classes_.front().owner();
  const bool gathers = (zero_ == 1 || zero_ == 2) && !overlaps_;
  const TaskId gather =
      gathers ? dp_.gather(held_params(*placement_->workload().model, placement_->layout(), stage_)).start
              : no_task;
  for (const WorkerClass& worker_class : worker_classes_) {
    // Only an absent worker's first runner updates its state. If that runner is a dp peer, it already updates
    // the same state, unless ZeRO shards it.
    if (worker_class.turn > 0 ||
        (worker_class.runner != nullptr && worker_class.runner->stage == stage_ && zero_ == 0))
      continue;
    step_->graph.owner = worker_class.owner();
    step_->graph.order(add_class_update(worker_class, go), gather);
  }
}

}  // namespace elsim::inline step
