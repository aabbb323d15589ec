#include "sim/planner/layer_costs.hpp"

namespace elsim::planner {

BlockRange blocks_of_units(const Model& model, int first, int end) {
  const auto start_of = [&](int unit) {
    if (unit == 0) return 0;
    return unit > model.layers() + 1 ? model.blocks() : model.layer_blocks(0, unit - 1).end;
  };
  return {start_of(first), start_of(end)};
}

LayerCostCache::LayerCostCache(const Workload& workload, const ParallelOptions& options, int gpus)
    : workload_(&workload), options_(options), gpus_(gpus), slowest_(workload.model->slowest_of(gpus)) {}

const LayerCosts* LayerCostCache::find(int sequences, int tp, int cp, ExpertSizes ep, Recompute recompute) {
  const auto [entry, added] = known_.try_emplace({sequences, tp, cp, ep, recompute});
  std::optional<LayerCosts>& costs = entry->second;
  if (added) {
    const PassShape shape{sequences, tp, recompute, options_.sequence_parallel, cp, ep.ep, gpus_,
                          {},        0,  ep.tp};
    const std::optional<Model::Refusal> refusal = workload_->model->refuses(shape);
    if (!refusal) costs = make(shape);
    if (!refusal_) refusal_ = refusal;
  }
  return costs ? &*costs : nullptr;
}

LayerCosts LayerCostCache::make(const PassShape& shape) const {
  const Model& model = *workload_->model;
  const int units = model.layers() + 2;
  const bool split = splits_backward(options_.schedule);
  PassTimer timer(*workload_);
  LayerCosts costs{shape, timer.costs(shape)};
  for (const Pass::Kind kind : {Pass::Kind::forward, Pass::Kind::backward, Pass::Kind::weights}) {
    std::vector<LayerCosts::Times>& sums = costs.before[static_cast<std::size_t>(kind)];
    sums.resize(units + 1);
    if (kind == Pass::Kind::weights && !split) continue;
    for (int unit = 0; unit < units; ++unit) {
      const PassTime time = timer.time(shape, blocks_of_units(model, unit, unit + 1), kind,
                                       split && kind == Pass::Kind::backward);
      sums[unit + 1] = {sums[unit].compute + time.compute,
                        sums[unit].traffic + traffic_of(*workload_, shape, time)};
    }
  }
  const auto footprint = [&](int first, int end) {
    return model.footprint(shape, blocks_of_units(model, first, end), costs.blocks);
  };
  costs.embedding = footprint(0, 1);
  costs.layer = footprint(1, units - 1);
  costs.layer.kept = costs.layer.kept / model.layers();
  costs.head = footprint(units - 1, units);
  costs.activation = model.activation(shape, blocks_of_units(model, 2, 2).first);
  return costs;
}

}  // namespace elsim::planner
