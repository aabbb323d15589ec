#include "sim/scenario/limits.hpp"

#include "sim/base/input_error.hpp"
#include "sim/step/estimate.hpp"

namespace elsim::scenario {
namespace {

// Limit on the passes in one step. Each pass is a few tasks in the step's graph, and takes 1 to 3 kB of
// memory.
constexpr double most_passes = 2e6;

constexpr const char* endless_step =
    "one step would take more than ten years; check the model's times, and the links' bandwidth and latency";

/// Counts a step's passes. A pass is one micro-batch through one chunk, or through one layer under ZeRO 2 and
/// 3, which communicate for each layer. Identical pipelines count once.
double passes_of(const Layout& layout, const Model& model) {
  double passes = 0;
  for (const Pipeline& pipeline : layout.pipelines) {
    const double chunks = static_cast<double>(pipeline.stages.size()) * layout.options.chunks;
    passes += layout.with_only(pipeline).microbatches() *
              (layout.options.zero >= 2 ? std::max<double>(chunks, model.layers()) : chunks);
  }
  return passes;
}

void check_passes(const Value& batch, const planner::JobSpec& spec) {
  const Workload& workload = spec.workload;
  const double passes = spec.layout
                            ? passes_of(*spec.layout, *workload.model)
                            : static_cast<double>(workload.training.global_batch) * workload.model->layers() /
                                  workload.cluster.nodes / workload.cluster.gpus_per_node;
  if (passes <= most_passes) return;
  batch.fail(
      "makes about {:.2g} passes of a micro-batch in one step, and the most is {:.0f}; it counts sequences, "
      "not tokens, so lower it, or raise layout.micro_batch or dp",
      passes, most_passes);
}

void check_bandwidths(const Value& section, const Workload& workload) {
  const Cluster& cluster = workload.cluster;
  const BytesPerParam& each = workload.training.bytes_per_param;
  const Bytes state = (each.weights + each.master + each.moments) * workload.model->params();
  for (const auto& [key, rate] :
       {std::pair("intra_node.bandwidth", cluster.intra_node.rate()),
        {"inter_node.bandwidth", cluster.inter_node.rate() / cluster.nics / cluster.racks.oversubscription},
        {"host.memory_bandwidth", cluster.host.memory_bandwidth},
        {"host.pcie", cluster.host.pcie},
        {"storage.write", cluster.storage.write},
        {"storage.read", cluster.storage.read}}) {
    if (state / rate > to_seconds(longest_run)) {
      section.fail("the model's {} of state would take more than ten years to move; check {}", to_text(state),
                   key);
    }
  }
}

}  // namespace

void check_step(const Value& scenario, const planner::JobSpec& spec) {
  check_passes(scenario["training"]["global_batch"], spec);
  check_bandwidths(scenario["cluster"], spec.workload);
  if (spec.layout && aceso_estimate(spec.workload, *spec.layout) > to_seconds(longest_run))
    scenario["layout"].fail(endless_step);
}

Seconds checked_step(Seconds step) {
  if (step > to_seconds(longest_run)) throw InputError(endless_step);
  return step;
}

}  // namespace elsim::scenario
