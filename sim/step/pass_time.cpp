#include "sim/step/pass_time.hpp"

#include "sim/step/idle_links.hpp"

namespace elsim::inline step {

namespace {

/// Returns the time of all-to-alls on idle links. An ep group of unknown stride is taken to span whole
/// replicas.
Seconds routing_time(const Workload& workload, const PassShape& shape, const Exchange& exchange,
                     bool stays_inside) {
  const int stride = shape.etp > 0 ? shape.etp : shape.tp * shape.cp;
  const Spread spread{shape.ep, stride, 0, stays_inside ? 1 : shape.ep * stride};
  return all_to_all_over(workload.cluster, spread, routing_of(workload))
      .time(Collective::all_to_all, exchange.tensor, exchange.count);
}

}  // namespace

Seconds traffic_of(const Workload& workload, const PassShape& shape, const PassTime& time) {
  const Cluster& cluster = workload.cluster;
  const auto added = [&](const Exchange& exchange, Seconds inlined, Collective collective, int ranks,
                         int stride) {
    const Spread spread{ranks, stride, 0, ranks * stride};
    if (!leaves_nvlink_domain(cluster, spread)) return inlined;
    return exchange.exposed(ring_over(cluster, spread).time(collective, exchange.tensor, exchange.count));
  };
  return added(time.tp, time.inlined.tp, Collective::all_reduce, shape.tp, 1) +
         added(time.cp, time.inlined.cp, Collective::all_gather, shape.cp, shape.tp) +
         time.ep.exposed(routing_time(workload, shape, time.ep, false));
}

const std::vector<BlockCost>& PassTimer::costs(const PassShape& shape) {
  const auto [entry, added] = costs_.try_emplace(shape);
  if (added) entry->second = workload_->model->costs(shape);
  return entry->second;
}

void PassTimer::add(PassTime& total, const PassShape& shape, const PassCost& cost, Bytes activation,
                    double scale) const {
  const Interconnect& links = workload_->cluster.intra_node;
  const double kept_speed = 1 - workload_->model->interference();
  const auto exchange = [&](Exchange& sum, Collective collective, int ranks, const Exchange& one) {
    if (ranks == 1 || one.tensor == Bytes{}) return Seconds{};
    sum = {sum.count + one.count, sum.tensor + one.tensor, sum.hidden + one.hidden, sum.beside + one.beside};
    return one.exposed(idle_time(collective, ranks, one.tensor, links.rate(), links.latency * one.count));
  };
  total.compute += cost.compute * scale;

  // tp overlap splits a matrix product into tp chunks, and all but one of them can run while the next is in
  // transit.
  const bool overlaps = workload_->training.overlap_tp && shape.sequence_parallel;
  const double hidden =
      kept_speed * (overlaps ? 1 - 1.0 / shape.tp : cost.hidden_all_reduces / std::max(cost.all_reduces, 1));
  const Bytes reduced = activation * cost.all_reduces;
  total.inlined.tp +=
      exchange(total.tp, Collective::all_reduce, shape.tp,
               {1.0 * cost.all_reduces, reduced, reduced * hidden, cost.matmul * scale * hidden});

  // Ring attention works on one rank's keys and values while the next rank's are in transit.
  const Bytes gathered = cost.cp_bytes * shape.cp;
  const Seconds beside = cost.attention * scale * (1 - 1.0 / shape.cp);
  total.inlined.cp += exchange(total.cp, Collective::all_gather, shape.cp,
                               {1, gathered, gathered * kept_speed, beside * kept_speed});

  if (shape.ep == 1 || cost.ep_bytes == Bytes{}) return;
  const double overlapped = workload_->training.moe.overlap ? workload_->model->expert_overlap() : 0;
  const Exchange routed{cost.all_to_alls, cost.ep_bytes, cost.ep_bytes * overlapped,
                        overlapped > 0 ? cost.compute * scale : Seconds{}};
  exchange(total.ep, Collective::all_to_all, shape.ep, routed);
  total.inlined.ep += routed.exposed(routing_time(*workload_, shape, routed, true));
}

PassTime PassTimer::time(const PassShape& shape, BlockRange blocks, Pass::Kind kind, bool split) {
  if (shape.sequences == 0) return {};
  const std::vector<BlockCost>& all = costs(shape);
  const Bytes activation = workload_->model->activation(shape, blocks.first) / shape.cp;
  const double scale = workload_->compute_scale * workload_->model->slowest_of(shape.gpus);
  PassTime total;
  for (int block = blocks.first; block < blocks.end; ++block) {
    PassCost cost = kind == Pass::Kind::forward ? all[block].forward : all[block].backward;
    if (kind == Pass::Kind::weights) {
      cost = {.compute = cost.weight_gradient};
    } else if (split) {
      cost.compute = cost.compute - cost.weight_gradient;
      cost.matmul = cost.matmul - std::min(cost.matmul, cost.weight_gradient);
    }
    add(total, shape, cost, activation, scale);
  }
  return total;
}

Seconds PassTimer::through_stage(const Layout& layout, int stage, const PassShape& shape, Pass::Kind kind) {
  Seconds total;
  for (const BlockRange chunk : layout.stage(stage).chunks) {
    const PassTime pass = time(shape, chunk, kind);
    total += pass.compute + traffic_of(*workload_, shape, pass);
  }
  return total;
}

}  // namespace elsim::inline step
