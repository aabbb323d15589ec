// The half of a Forecaster that works out what fits.

#include <algorithm>

#include "sim/reconfig/search/forecast.hpp"

namespace elsim {
namespace {

Params scaled(const Params& params, double factor) {
  return {params.dense * factor, params.experts * factor};
}

void add_to(Footprint& peak, const Footprint& part, double count) {
  peak = {peak.kept + part.kept * count, std::max(peak.once, part.once),
          std::max(peak.workspace, part.workspace)};
}

}  // namespace

const std::vector<const LayerCosts*>& SearchContext::choices(int sequences, int tp, int cp, int ep) {
  const auto [entry, added] = known_choices.try_emplace({sequences, tp, cp, ep});
  std::vector<const LayerCosts*>& open = entry->second;
  if (!added) return open;
  for (const Recompute recompute : {Recompute::none, Recompute::selective, Recompute::full}) {
    if (space.pins.recompute.value_or(recompute) != recompute) continue;
    const LayerCosts* costs = book.find(sequences, tp, cp, ep, recompute);
    const auto frees_memory = [&] {
      return costs->layer.kept < open.back()->layer.kept ||
             costs->layer.workspace < open.back()->layer.workspace;
    };
    if (costs != nullptr && (open.empty() || frees_memory())) open.push_back(costs);
  }
  return open;
}

Forecaster::Forecaster(SearchContext& context, const Family& family)
    : context_(context),
      workload_(context.workload),
      model_(*workload_.model),
      family_(family),
      filled_(family.pp) {
  const Sketch sketch(family);
  const int layers = model_.layers();
  const int sequences = (workload_.training.global_batch + family.dp - 1) / family.dp;
  const int microbatches = (sequences + family.micro_batch - 1) / family.micro_batch;
  copies_ = std::min(context.burden.copies, workload_.cluster.nodes_for(sketch.gpus()) - 1);
  pace_ = context.book.pace(sketch.gpus());
  embedding_ = params_of({0, 1});
  layer_ = scaled(params_of({1, layers + 1}), 1.0 / layers);
  head_ = params_of({layers + 1, layers + 2});
  if (model_.tied() && family.pp > 1) head_ += embedding_;
  times_ = {.stages = family.pp,
            .conventions = conventions_of(family, context.space.conventions),
            .microbatches = microbatches,
            .interference = model_.interference()};
  seats_.reserve(family.pp);
  for (const Sketch::Part& stage : sketch.stages) {
    seats_.push_back(
        {StageModel(workload_, times_.conventions, family, stage),
         context.choices(family.micro_batch * family.dp / stage.dp, stage.tp, family.cp, family.ep)});
  }
}

bool Forecaster::refused() const { return seats_.front().choices.empty() || seats_.back().choices.empty(); }

Params Forecaster::params_of(Units units) const {
  return model_.params(blocks_of_units(model_, units.first, units.end));
}

/// The embedding and the head, as far as the stage has them.
Params Forecaster::ends_of(int stage) const {
  Params ends;
  if (stage == 0) ends += embedding_;
  if (stage + 1 == family_.pp) ends += head_;
  return ends;
}

Params Forecaster::largest_of(int stage) const {
  const Params end = stage == 0 ? embedding_ : ends_of(stage);
  return end.total() > layer_.total() ? end : layer_;
}

bool Forecaster::holds(int stage, int layers, const LayerCosts& costs) const {
  const int chunks = family_.chunks;
  const auto flying = [&](int chunk) {
    return in_flight(times_.conventions, family_.pp, stage, chunk, times_.microbatches);
  };
  StageLoad load{scaled(layer_, layers), largest_of(stage)};
  const StageModel& model = seats_[stage].model;
  const Params inner = load.params;
  load.params += ends_of(stage);
  for (int chunk = 0; chunk < chunks && layers > 0; ++chunk)
    add_to(load.activations, costs.layer, 1.0 * flying(chunk) * layers / chunks);
  if (stage == 0) add_to(load.activations, costs.embedding, flying(0));
  if (stage + 1 == family_.pp) add_to(load.activations, costs.head, flying(chunks - 1));

  Memory memory = model.memory(load);
  if (const Burden& burden = context_.burden; copies_ > 0) {
    memory.redundancy =
        burden.buffers(workload_.training.bytes_per_param,
                       model.shares(burden.embeddings ? load.params : inner), model.shares(inner), copies_);
  }
  return memory.total() <= context_.room;
}

void Forecaster::deal(const Sketch& sketch) {
  sketch.layers_by_chunk(layers_);
  units_.clear();
  for (int unit = 1; const int count : layers_) {
    units_.push_back({unit, unit + count});
    unit += count;
  }
  for (Filled& stage : filled_) stage.load.params = {};
  for (int position = 0; position < std::ssize(units_); ++position) {
    const Units units = units_[position];
    Params& params = filled_[position % family_.pp].load.params;
    params += params_of(units);
    params.dense += model_.repeated_params(blocks_of_units(model_, units.first, units.end),
                                           sketch.stages[position % family_.pp].tp);
  }
  units_.front().first = 0;
  ++units_.back().end;
  for (int stage = 0; stage < family_.pp; ++stage) {
    Filled& filled = filled_[stage];
    const Params inner = filled.load.params;
    filled.load.params += ends_of(stage);
    filled.load.largest = largest_of(stage);
    filled.sent = seats_[stage].model.shares(context_.burden.embeddings ? filled.load.params : inner);
  }
}

/// The send buffer, and one for each neighbour: a stage where no two share a node, else a node.
Bytes Forecaster::buffers_of(const Sketch& sketch, int stage) const {
  const int per_node = workload_.cluster.gpus_per_node;
  const int away = sketch.gpus_of(stage) < per_node ? per_node / sketch.gpus_of(stage) : 1;
  Bytes total;
  for (int copy = 0; copy < copies_; ++copy) {
    const int other = (stage + (copy == 0 ? away : family_.pp - away % family_.pp)) % family_.pp;
    total += context_.burden.buffers(workload_.training.bytes_per_param,
                                     copy == 0 ? filled_[stage].sent : Shares{}, filled_[other].sent,
                                     away > 1 ? 1 : 1.0 * sketch.stages[other].tp / sketch.stages[stage].tp);
  }
  return total;
}

Bytes Forecaster::excess_of(int stage, const LayerCosts& costs, Bytes buffers) {
  Filled& filled = filled_[stage];
  filled.costs = &costs;
  filled.load.activations = {};
  for (int chunk = 0; chunk < family_.chunks; ++chunk) {
    const Units units = units_[chunk * family_.pp + stage];
    add_to(filled.load.activations,
           model_.footprint(costs.shape, blocks_of_units(model_, units.first, units.end), costs.blocks),
           in_flight(times_.conventions, family_.pp, stage, chunk, times_.microbatches));
  }
  return std::max(seats_[stage].model.memory(filled.load).total() + buffers - context_.room, Bytes{});
}

/// Of the average host, which the fullest cannot be below.
Bytes Forecaster::host_excess(const Sketch& sketch) const {
  const BytesPerParam& per = workload_.training.bytes_per_param;
  const Burden& burden = context_.burden;
  Bytes total = burden.stages_checkpoints ? per.state() * model_.params() : Bytes{};
  for (int stage = 0; stage < family_.pp; ++stage) {
    const Shares& sent = filled_[stage].sent;
    Bytes copy = per.weights * (burden.payload == Payload::weights ? sent.weights : sent.moments);
    if (burden.payload != Payload::weights) copy += (per.master + per.moments) * sent.moments;
    const int snapshots = copies_ > 0 && burden.payload != Payload::gradients ? 1 : 0;
    const int holders = burden.runs_forward ? 0 : copies_ + snapshots;
    total +=
        (copy * 2 * holders + workload_.training.optimizer.offloaded * sent.moments) * sketch.gpus_of(stage);
  }
  return std::max(total / workload_.cluster.nodes_for(sketch.gpus()) - workload_.cluster.host.memory,
                  Bytes{});
}

Bytes Forecaster::fit(Sketch& sketch) {
  deal(sketch);
  Bytes total;
  std::size_t least = 0;
  // Where all stages recompute alike, a second round gives them what the fullest needed.
  for (int round = 0; round == 0 || (round == 1 && least > 0); ++round) {
    total = {};
    for (int stage = 0; stage < family_.pp; ++stage) {
      const std::span choices = seats_[stage].choices;
      const Bytes buffers = buffers_of(sketch, stage);
      std::size_t choice = least;
      Bytes excess = excess_of(stage, *choices[choice], buffers);
      while (excess > Bytes{} && choice + 1 < choices.size())
        excess = excess_of(stage, *choices[++choice], buffers);
      sketch.stages[stage].recompute = choices[choice]->shape.recompute;
      if (sketch.even) least = choice;
      total += excess;
    }
  }
  return total + host_excess(sketch);
}

}  // namespace elsim
