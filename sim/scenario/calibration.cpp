#include "sim/scenario/calibration.hpp"

#include <fmt/format.h>

namespace elsim::scenario {
namespace {

std::string nearest_to(const std::string& generation) { return generation == "volta" ? "ampere" : "hopper"; }

}  // namespace

double Calibration::operator[](const std::string& name) const {
  for (const std::string& owner : {generation, framework, std::string("all"), nearest_to(generation),
                                   std::string(name == "softmax" ? "megatron-lm" : "megatron-core")}) {
    if (const auto found = constants.find(fmt::format("{}.{}", owner, name)); found != constants.end())
      return found->second;
  }
  return 0;
}

Efficiency Calibration::efficiency() const {
  const Calibration& value = *this;
  return {.matmul = value["matmul"],
          .attention = value["attention"] * (framework == "fsdp" ? value["attention_share"] : 1),
          .ramp = value["ramp"],
          .pointwise = value["pointwise"],
          .softmax = value["softmax"],
          .expert_load = value["expert_load"],
          .spread = value["spread"],
          .dispatch = Seconds{value["dispatch_us"] * 1e-6},
          .interference = value["interference"],
          .runtime_memory = Bytes{value["runtime_gb"] * 1e9},
          .allocator_slack = value["allocator_slack"],
          .copies_gradients = framework == "megatron-lm" || framework == "megatron-deepspeed",
          .hides_input_gradients = framework == "megatron-lm" || framework == "megatron-core",
          .scatters_gradients = framework != "megatron-deepspeed"};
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
  if (training.precision == Precision::fp8) note("is in fp8", "constants of 16-bit training");
  if (training.precision == Precision::fp32) note("is in fp32", "constants of 16-bit training");
  return all;
}

}  // namespace elsim::scenario
