#include <algorithm>

#include <fmt/format.h>

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int largest_batch = 1 << 24;
// An fp8 moment has one fp32 scale for each 128 values, which stays on the GPU.
constexpr Bytes fp8_scales{4.0 / 128};

struct OptimizerState {
  Optimizer optimizer;
  Bytes moments;
};

OptimizerState read_optimizer(const Value& given) {
  const bool in_full = given.node().is_map();
  if (in_full) given.allow({"kind", "m", "v", "offload", "zero_copy"});
  const Value kind = in_full ? given["kind"].otherwise("adamw") : given;
  const auto [moments, orthogonalizes] = kind.choice<std::pair<Keys, bool>>(
      {{"adam", {{"m", "v"}, false}}, {"adamw", {{"m", "v"}, false}}, {"muon", {{"m"}, true}}, {"sgd", {}}});
  OptimizerState state{{.orthogonalizes = orthogonalizes}};
  if (!in_full) return {state.optimizer, Bytes{4} * static_cast<double>(moments.size())};

  Keys offloaded;
  for (const Value& item : given["offload"].items())
    offloaded.emplace_back(item.word({"m", "v"}) == 0 ? "m" : "v");
  for (const std::string name : {"m", "v"}) {
    const bool on_host = std::ranges::count(offloaded, name) > 0;
    if (std::ranges::count(moments, name) == 0) {
      if (given[name] || on_host) given.fail(fmt::format("{} has no moment {}", kind.node().text, name));
      continue;
    }
    const Bytes size{
        given[name].otherwise("fp32").choice<double>({{"fp32", 4}, {"bf16", 2}, {"fp16", 2}, {"fp8", 1}})};
    state.moments += size + (size == Bytes{1} ? fp8_scales : Bytes{});
    if (on_host) state.optimizer.offloaded += size;
  }
  state.optimizer.zero_copy = given["zero_copy"].otherwise("false").boolean();
  if (state.optimizer.zero_copy && offloaded.empty())
    given["zero_copy"].fail("needs moments to offload, such as offload: [m, v]");
  return state;
}

/// Mixed precision keeps fp32 master weights beside 16-bit ones, which fp8 casts as it goes.
BytesPerParam read_bytes_per_param(const Value& section, Precision precision, Bytes moments) {
  section.allow({"weights", "gradients", "master", "moments"});
  const bool mixed = precision != Precision::fp32;
  const auto read = [&](const char* key, double usual, double least) {
    return Bytes{section[key].otherwise(fmt::format("{}", usual)).number(least, 64)};
  };
  return {read("weights", mixed ? 2 : 4, 0.125), read("gradients", mixed ? 2 : 4, 0),
          read("master", mixed ? 4 : 0, 0), read("moments", moments.value, 0)};
}

}  // namespace

int read_size(const Value& value, int most) {
  const int size = value.count(most);
  const std::string& text = value.node().text;
  const bool kilo = text.ends_with('k') || text.ends_with('K');
  const int decimal = kilo ? 1'000 : 1'000'000;
  if ((kilo || text.ends_with('M')) && size % decimal == 0) {
    value.fail(fmt::format("{} could be {} or {}; write the number out", text, size,
                           std::int64_t{size} / decimal << (kilo ? 10 : 20)));
  }
  return size;
}

Training read_training(const Value& section, const Gpu& gpu, Calibration& calibration) {
  section.allow({"seq_len", "global_batch", "precision", "bytes_per_param", "optimizer", "framework",
                 "flash_attention", "overlap", "step_time"});
  Training training;
  training.seq_len = read_size(section["seq_len"].otherwise("4096"), longest_sequence);
  training.global_batch = read_size(section["global_batch"].otherwise("512"), largest_batch);
  training.precision = section["precision"].otherwise("bf16").choice<Precision>({{"fp32", Precision::fp32},
                                                                                 {"bf16", Precision::bf16},
                                                                                 {"fp16", Precision::fp16},
                                                                                 {"fp8", Precision::fp8}});
  if (training.precision == Precision::fp8 && gpu.fp8_flops == 0)
    section["precision"].fail("this GPU has no fp8; use bf16 or fp16");

  const OptimizerState state = read_optimizer(section["optimizer"].otherwise("adamw"));
  training.optimizer = state.optimizer;
  training.bytes_per_param =
      read_bytes_per_param(section["bytes_per_param"], training.precision, state.moments);
  if (training.bytes_per_param.moments < state.optimizer.offloaded) {
    section["bytes_per_param"]["moments"].fail(fmt::format(
        "is less than the {} bytes that the optimizer offloads", state.optimizer.offloaded.value));
  }
  training.flash_attention = section["flash_attention"].otherwise("true").boolean();

  const Keys frameworks{"megatron-core", "megatron-lm", "megatron-deepspeed", "fsdp"};
  const std::string& framework = calibration.framework =
      frameworks[section["framework"].otherwise("megatron-core").word(frameworks)];
  const Value overlap = section["overlap"].allow({"dp", "tp"});
  training.overlap_dp = overlap["dp"]
                            .otherwise(framework == "megatron-core" || framework == "fsdp" ? "true" : "false")
                            .boolean();
  training.overlap_tp = overlap["tp"].otherwise(framework == "megatron-core" ? "true" : "false").boolean();
  return training;
}

}  // namespace elsim::scenario
