// The part of Forecaster that estimates memory. forecast_time.cpp has the part that estimates time.

#include <algorithm>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {
namespace {

/// Adds `count` micro-batches of `part` to `peak`. Only the kept activations add up; of the other memory, the
/// largest need counts.
void add_to(Footprint& peak, const Footprint& part, double count) {
  peak = {peak.kept + part.kept * count, std::max(peak.once, part.once),
          std::max(peak.workspace, part.workspace)};
}

}  // namespace

const std::vector<const LayerCosts*>& SearchContext::choices(int sequences, int tp, int cp, ExpertSizes ep) {
  const auto [entry, added] = known_choices.try_emplace({sequences, tp, cp, ep});
  std::vector<const LayerCosts*>& modes = entry->second;
  if (!added) return modes;
  // Large mixtures of experts usually recompute the modules that cost next to nothing.
  constexpr Recompute cheap{Recompute::attention | Recompute::latent | Recompute::norms |
                            Recompute::activation};
  std::vector tried{Recompute::none, Recompute::selective, Recompute::full};
  if (workload.model->experts() > 0) tried.insert(tried.end() - 1, cheap);
  if (space.pins.recompute) tried = {*space.pins.recompute};
  for (const Recompute recompute : tried) {
    const LayerCosts* costs = costs_cache.find(sequences, tp, cp, ep, recompute);
    const auto frees_memory = [&] {
      return costs->layer.kept < modes.back()->layer.kept ||
             costs->layer.workspace < modes.back()->layer.workspace;
    };
    if (costs != nullptr && (modes.empty() || frees_memory())) modes.push_back(costs);
  }
  return modes;
}

Forecaster::Forecaster(SearchContext& context, const ParallelDegrees& degrees)
    : context_(context), workload_(context.workload), model_(*workload_.model), degrees_(degrees) {
  const LayoutCandidate candidate(degrees);
  const int layers = model_.layers();
  const int sequences = divide_up(workload_.training.global_batch, degrees.dp);
  copies_ = std::min(context.overhead.copies, workload_.cluster.nodes_for(candidate.gpus()) - 1);
  has_traffic_ = copies_ > 0;
  slowdown_ = context.costs_cache.slowdown(candidate.gpus());
  // These are ranges of units: unit 0 is the embedding, then come the layers, and the last is the head.
  embedding_ = params_of({0, 1});
  layer_ = params_of({1, layers + 1}) * (1.0 / layers);
  head_ = params_of({layers + 1, layers + 2});
  // A tied head uses the weights of the embedding, so on another stage it needs its own copy of them.
  if (model_.tied() && degrees.pp > 1) head_ += embedding_;
  times_ = {.stages = degrees.pp,
            .options = options_of(degrees, context.space.options),
            .microbatches = divide_up(sequences, degrees.micro_batch),
            .interference = model_.interference()};
  stages_.reserve(degrees.pp);
  for (const LayoutCandidate::Part& stage : candidate.stages) {
    stages_.push_back({StageModel(workload_, times_.options, degrees, stage),
                       context.choices(degrees.micro_batch * degrees.dp / stage.dp, stage.tp, degrees.cp,
                                       degrees.experts())});
  }
}

/// Returns the parameters of the embedding and the head, counting only those that are on this stage.
Params Forecaster::ends_of(int stage) const {
  Params ends;
  if (stage == 0) ends += embedding_;
  if (stage + 1 == degrees_.pp) ends += head_;
  return ends;
}

/// Returns the parameters of the stage's largest unit, taking every layer to be an average layer.
Params Forecaster::largest_of(int stage) const {
  const Params end = stage == 0 ? embedding_ : ends_of(stage);
  return end.total() > layer_.total() ? end : layer_;
}

bool Forecaster::holds(int stage, int layers, const LayerCosts& costs) const {
  const int chunks = degrees_.chunks;
  const auto microbatches_in_flight = [&](int chunk) {
    return in_flight(times_.options, degrees_.pp, stage, chunk, times_.microbatches);
  };
  StageLoad load{layer_ * layers, largest_of(stage)};
  const StageModel& model = stages_[stage].model;
  const Params layer_params = load.params;
  load.params += ends_of(stage);
  for (int chunk = 0; chunk < chunks && layers > 0; ++chunk)
    add_to(load.activations, costs.layer, 1.0 * microbatches_in_flight(chunk) * layers / chunks);
  if (stage == 0) add_to(load.activations, costs.embedding, microbatches_in_flight(0));
  if (stage + 1 == degrees_.pp) add_to(load.activations, costs.head, microbatches_in_flight(chunks - 1));

  Memory memory = model.memory(load);
  if (const ReplicationOverhead& overhead = context_.overhead; copies_ > 0) {
    memory.redundancy = overhead.buffers(workload_.training.bytes_per_param,
                                         model.shares(overhead.embeddings ? load.params : layer_params),
                                         model.shares(layer_params), copies_);
  }
  return memory.total() <= context_.room;
}

/// Assigns the candidate's layers to chunks, and adds up the parameters of each stage.
void Forecaster::assign_layers(const LayoutCandidate& candidate) {
  candidate.layers_by_chunk(layers_);
  units_.clear();
  for (int unit = 1; const int count : layers_) {
    units_.push_back({unit, unit + count});
    unit += count;
  }
  for (StageState& stage : stages_) stage.load.params = {};
  for (int position = 0; position < std::ssize(units_); ++position) {
    const Units units = units_[position];
    Params& params = stages_[position % degrees_.pp].load.params;
    params += params_of(units);
    params.dense += model_.repeated_params(blocks_of(units), candidate.stages[position % degrees_.pp].tp);
  }
  // So far the ranges hold only layers. The first now gains the embedding, and the last gains the head.
  units_.front().first = 0;
  ++units_.back().end;
  for (int stage = 0; stage < degrees_.pp; ++stage) {
    StageState& state = stages_[stage];
    const Params layer_params = state.load.params;
    state.load.params += ends_of(stage);
    // The stage's mirror is taken to be as large as the stage itself.
    if (times_.options.schedule == Schedule::dualpipe) state.load.params += Params(state.load.params);
    state.load.largest = largest_of(stage);
    state.sent = stages_[stage].model.shares(context_.overhead.embeddings ? state.load.params : layer_params);
  }
}

/// Returns the GPU memory for the gradient send buffer and one receive buffer per neighbour. The neighbour is
/// the adjacent stage if stages do not share nodes, and otherwise the stage one node away.
Bytes Forecaster::buffers_of(const LayoutCandidate& candidate, int stage) const {
  const int per_node = workload_.cluster.gpus_per_node;
  const int stages_away = candidate.gpus_of(stage) < per_node ? per_node / candidate.gpus_of(stage) : 1;
  Bytes total;
  for (int copy = 0; copy < copies_; ++copy) {
    const int other =
        (stage + (copy == 0 ? stages_away : degrees_.pp - stages_away % degrees_.pp)) % degrees_.pp;
    total += context_.overhead.buffers(
        workload_.training.bytes_per_param, copy == 0 ? stages_[stage].sent : Shares{}, stages_[other].sent,
        stages_away > 1 ? 1 : 1.0 * candidate.stages[other].tp / candidate.stages[stage].tp);
  }
  return total;
}

/// Gives the stage the recomputation mode of `costs`, and returns by how much one of its GPUs then exceeds
/// the memory that a layout may use.
Bytes Forecaster::excess_of(int stage, const LayerCosts& costs, Bytes buffers) {
  StageState& state = stages_[stage];
  state.costs = &costs;
  state.load.activations = {};
  for (int chunk = 0; chunk < degrees_.chunks; ++chunk) {
    const BlockRange blocks = blocks_of(units_[chunk * degrees_.pp + stage]);
    add_to(state.load.activations, model_.footprint(costs.shape, blocks, costs.blocks),
           in_flight(times_.options, degrees_.pp, stage, chunk, times_.microbatches));
  }
  return std::max(stages_[stage].model.memory(state.load).total() + buffers - context_.room, Bytes{});
}

/// Returns by how much the average host exceeds its memory, which is a lower bound for the fullest host.
Bytes Forecaster::host_excess(const LayoutCandidate& candidate) const {
  const BytesPerParam& per = workload_.training.bytes_per_param;
  const ReplicationOverhead& overhead = context_.overhead;
  Bytes total = overhead.checkpoints_via_host ? per.state() * model_.params() : Bytes{};
  for (int stage = 0; stage < degrees_.pp; ++stage) {
    const Shares& sent = stages_[stage].sent;
    Bytes copy = per.weights * (overhead.payload == Payload::weights ? sent.weights : sent.moments);
    if (overhead.payload != Payload::weights) copy += (per.master + per.moments) * sent.moments;
    // Unless gradients are sent, a copy goes by way of a snapshot in the sender's own host.
    const int snapshots = copies_ > 0 && overhead.payload != Payload::gradients ? 1 : 0;
    const int holders = overhead.runs_forward ? 0 : copies_ + snapshots;
    // Host memory has room for two versions of each copy and snapshot.
    total += (copy * 2 * holders + workload_.training.optimizer.offloaded * sent.moments) *
             candidate.gpus_of(stage);
  }
  return std::max(total / workload_.cluster.nodes_for(candidate.gpus()) - workload_.cluster.host.memory,
                  Bytes{});
}

Bytes Forecaster::fit(LayoutCandidate& candidate) {
  assign_layers(candidate);
  Bytes total;
  std::size_t first_choice = 0;
  // If all stages must use the same recomputation, a second round gives every stage the mode that the fullest
  // stage needed.
  for (int round = 0; round == 0 || (round == 1 && first_choice > 0); ++round) {
    total = {};
    for (int stage = 0; stage < degrees_.pp; ++stage) {
      const std::span choices = stages_[stage].choices;
      const Bytes buffers = buffers_of(candidate, stage);
      std::size_t choice = first_choice;
      Bytes excess = excess_of(stage, *choices[choice], buffers);
      while (excess > Bytes{} && choice + 1 < choices.size())
        excess = excess_of(stage, *choices[++choice], buffers);
      candidate.stages[stage].recompute = choices[choice]->shape.recompute;
      if (candidate.even) first_choice = choice;
      total += excess;
    }
  }
  return total + host_excess(candidate);
}

}  // namespace elsim::planner
