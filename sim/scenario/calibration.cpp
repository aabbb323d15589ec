#include "sim/scenario/calibration.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace elsim::scenario {
namespace {

std::string nearest_to(const std::string& generation) {
  if (generation == "cdna4") return "cdna3";
  return generation == "volta" ? "ampere" : "hopper";
}

}  // namespace

const std::vector<SiteFactor>& site_factors() {
  static const std::vector<SiteFactor> all{
      {"compute", 0.2, "The factor on the time of all computation."},
      {"attention", 0.25, "A further factor on the time of flash attention."},
      {"pointwise", 0.25, "A further factor on the time of norms, activation functions and casts."},
      {"experts", 0.25, "A further factor on the time of routed experts."},
      {"host", 0.4, "The factor on the host's time to launch kernels."},
      {"nvlink", 0.25, "The factor on the time of traffic within nodes, unless `efficiency` is stated."},
      {"network", 0.25, "The same for traffic between nodes."}};
  return all;
}

Key calibration_key() {
  Format map{{"from", list(Format::text), unset, "The names of the runs that the factors were fitted to."}};
  for (const SiteFactor& factor : site_factors())
    map.keys.push_back({factor.name, Format::number, "1", factor.meaning});
  return {"calibration", either(Format::text, map), unset,
          "Your [site's own speed](calibration.md), as a file or a map."};
}

Constants read_calibration(const Value& section, std::vector<std::string>& notes) {
  Constants site;
  if (!section) return site;
  Keys runs;
  for (const Value& name : section["from"].items()) runs.push_back(name.text());
  for (const SiteFactor& factor : site_factors()) site[factor.name] = section[factor.name].number(0.05, 20);
  notes.push_back(runs.empty() ? fmt::format("{} that the scenario gives", calibration_note)
                               : fmt::format("{} from {}", calibration_note, fmt::join(runs, ", ")));
  return site;
}

double Calibration::operator[](const std::string& name) const {
  for (const std::string& owner :
       {generation, framework, std::string("all"), nearest_to(generation), std::string("hopper"),
        std::string(name == "softmax" ? "megatron-lm" : "megatron-core")}) {
    if (const auto found = constants.find(fmt::format("{}.{}", owner, name)); found != constants.end())
      return found->second;
  }
  return 0;
}

Efficiency Calibration::efficiency(const Training& training) const {
  // A stack that has DeepEP is recent, and is taken to have the same fused kernels as Megatron Core.
  const Calibration value{constants, site, generation, training.moe.deepep ? "megatron-core" : framework};
  // The other frameworks run attention kernels that predate Hopper, and leave part of it unused.
  const bool has_old_attention = value.framework != "megatron-core" && generation == "hopper";
  const double pointwise = value[training.compile ? "compiled_pointwise" : "pointwise"];
  return {
      .matmul = value["matmul"],
      .attention =
          value["attention"] * (has_old_attention ? value["old_attention"] : 1) / factor("attention"),
      .softmax_dims = value["softmax_dims"],
      .fp8_matmul = value["fp8_matmul"],
      .fp8_cast =
          value[training.precision == Precision::mxfp8 ? "mxfp8_cast" : "fp8_cast"] * factor("pointwise"),
      .ramp = value["ramp"],
      .pointwise = pointwise * factor("pointwise"),
      .softmax = value["softmax"] * factor("pointwise"),
      .expert_load = value["expert_load"],
      .expert_matmul = 1 / factor("experts"),
      .expert_ramp = value["expert_ramp"],
      .permutation = value[training.moe.deepep ? "deepep_sorting" : "alltoall_sorting"] * factor("experts"),
      .expert_overlap = value["expert_overlap"],
      .spread = value["spread"],
      .host = Seconds{value["host_ms"] * 1e-3 * factor("host") / factor("compute")},
      .host_experts = Seconds{value["host_experts_ms"] * 1e-3 * factor("host") / factor("compute")},
      .interference = value["interference"],
      .runtime_memory = Bytes{value["runtime_gb"] * 1e9},
      .allocator_slack = value["allocator_slack"],

      .has_loss_kernel = framework == "megatron-core" && is_fp8(training.precision),
      .reduces_layers_in_fp32 = framework == "fsdp",
      .checkpoints_operators = framework == "fsdp",
      .copies_gradients = framework == "megatron-lm" || framework == "megatron-deepspeed",
      .hides_input_gradients = framework == "megatron-lm" || framework == "megatron-core",
      .scatters_gradients = framework != "megatron-deepspeed",
      .shards_between_microbatches = framework != "fsdp"};
}

std::vector<std::string> Calibration::notes(const Training& training) const {
  std::vector<std::string> all;
  const auto note = [&](const std::string& unmeasured, const std::string& inherited) {
    all.push_back("no measured run " + unmeasured + ", so it inherits the " + inherited);
  };
  if (!constants.contains(generation + ".matmul")) {
    note("has a GPU of generation " + generation, "constants of " + nearest_to(generation));
  } else if (training.flash_attention && !constants.contains(generation + ".attention")) {
    note("has flash attention on " + generation, "constant of " + nearest_to(generation));
  }

  if (training.precision == Precision::fp32) note("is in fp32", "constants of 16-bit training");
  return all;
}

}  // namespace elsim::scenario
