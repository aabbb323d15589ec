#include <algorithm>

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int largest_batch = 1 << 24;
// An fp8 moment has one fp32 scale for each 128 values, which stays on the GPU.
constexpr Bytes fp8_scales{4.0 / 128};

const Choices<Precision> precision_words{{"fp32", Precision::fp32},
                                         {"bf16", Precision::bf16},
                                         {"fp16", Precision::fp16},
                                         {"fp8", Precision::fp8},
                                         {"mxfp8", Precision::mxfp8}};
const Choices<CudaGraphs> graph_words{
    {"none", CudaGraphs::none}, {"layers", CudaGraphs::layers}, {"step", CudaGraphs::step}};
const Choices<bool> dispatcher_words{{"alltoall", false}, {"deepep", true}};
const Choices<bool> token_words{{"bf16", false}, {"fp8", true}};
/// For each optimizer, its moments and whether it orthogonalizes its update.
const Choices<std::pair<Keys, bool>> optimizer_words{
    {"adam", {{"m", "v"}, false}}, {"adamw", {{"m", "v"}, false}}, {"muon", {{"m"}, true}}, {"sgd", {}}};
const Choices<double> moment_bytes{{"fp32", 4}, {"bf16", 2}, {"fp16", 2}, {"fp8", 1}};
const Keys moment_names{"m", "v"};
const Keys frameworks{"megatron-core", "megatron-lm", "megatron-deepspeed", "fsdp"};

/// Fills in the optimizer, and returns the size of all its moments for one parameter.
Bytes read_optimizer(const Value& given, Optimizer& optimizer) {
  const bool in_full = given.node().is_map();
  const Value kind = (in_full ? given["kind"] : given).or_default();
  const auto [moments, orthogonalizes] = kind.choice(optimizer_words);
  optimizer.orthogonalizes = orthogonalizes;
  if (!in_full) return Bytes{4} * static_cast<double>(moments.size());

  Bytes total;
  Keys offloaded;
  for (const Value& item : given["offload"].items())
    offloaded.push_back(moment_names[item.word(moment_names)]);
  for (const std::string& name : moment_names) {
    const bool on_host = std::ranges::count(offloaded, name) > 0;
    if (std::ranges::count(moments, name) == 0) {
      if (given[name] || on_host) given.fail("{} has no moment {}", kind.node().text, name);
      continue;
    }
    const Bytes size{given[name].choice(moment_bytes)};
    total += size + (size == Bytes{1} ? fp8_scales : Bytes{});
    if (on_host) optimizer.offloaded += size;
  }
  optimizer.zero_copy = given["zero_copy"].boolean();
  if (optimizer.zero_copy && offloaded.empty())
    given["zero_copy"].fail("needs moments to offload, such as offload: [m, v]");
  return total;
}

/// Mixed precision keeps fp32 master weights beside 16-bit ones, which fp8 training casts on the fly.
BytesPerParam read_bytes_per_param(const Value& section, Precision precision, Bytes moments,
                                   bool fp8_weights) {
  const bool mixed = precision != Precision::fp32;
  const auto read = [&](const char* key, double usual, double least) {
    return Bytes{section[key].otherwise(usual).number(least, 64)};
  };
  const double wide = mixed ? 2 : 4;
  BytesPerParam per{read("weights", fp8_weights ? 1 : wide, 0.125), read("gradients", wide, 0),
                    read("master", mixed ? 4 : 0, 0), read("moments", moments.value, 0)};
  per.sent_gradients = fp8_weights ? Bytes{wide} : per.weights;
  return per;
}

Dispatch read_dispatch(const Value& section) {
  if (!section) return {};
  return {section["dispatcher"].choice(dispatcher_words), section["overlap"].boolean(),
          section["precision"].choice(token_words), section["balanced"].boolean(),
          section["nodes_per_token"] ? section["nodes_per_token"].count(most_gpus) : 0};
}

}  // namespace

int read_size(const Value& value, int most) {
  const int size = value.count(most);
  const std::string& text = value.node().text;
  const bool kilo = text.ends_with('k') || text.ends_with('K');
  const int decimal = kilo ? 1'000 : 1'000'000;
  if ((kilo || text.ends_with('M')) && size % decimal == 0) {
    value.fail("{} could be {} or {}; write the number out", text, size,
               std::int64_t{size} / decimal << (kilo ? 10 : 20));
  }
  return size;
}

Key training_key() {
  const Format optimizer{
      {"kind", words(optimizer_words), "adamw", "The optimizer."},
      {"m", words(moment_bytes), "fp32", "The type of the first moment."},
      {"v", words(moment_bytes), "fp32", "The type of the second moment."},
      {"offload", list(words(moment_names)), unset, "The moments that live in host memory."},
      {"zero_copy", Format::boolean, "false",
       "Whether the GPU updates offloaded moments in place over PCIe, without staging them."}};
  const Format bytes{
      {"weights", Format::number, derived("2, or 4 in fp32"), "The bytes of a weight."},
      {"gradients", Format::number, derived("2, or 4 in fp32"), "The bytes of a gradient."},
      {"master", Format::number, derived("4, or 0 in fp32"), "The bytes of a master weight."},
      {"moments", Format::number, derived("the optimizer's"), "The bytes of all moments together."}};
  const Format overlap{{"dp", Format::boolean, derived("the framework's"),
                        "Whether data-parallel traffic overlaps computation."},
                       {"tp", Format::boolean, derived("the framework's"),
                        "Whether tensor-parallel traffic does. It needs sequence parallelism."}};
  const Format moe{
      {"dispatcher", words(dispatcher_words), "alltoall",
       "`alltoall` sends a token to each of its experts. `deepep`, which also stands for HybridEP, sends it "
       "once to each node and GPU."},
      {"overlap", Format::boolean, "false", "Whether that traffic runs beside another micro-batch."},
      {"precision", words(token_words), "bf16", "The type in which tokens travel to the experts."},
      {"nodes_per_token", Format::count, derived("no limit"), "The most nodes that one token is routed to."},
      {"balanced", Format::boolean, "false", "Whether routing is forced to be even, as in most benchmarks."}};
  constexpr Affects same = Affects::inherited;
  return {
      "training",
      {{"seq_len", Format::count, "4096",
        "The tokens in a sequence, written out: `128k` is refused as ambiguous."},
       {"global_batch", Format::count, "512", "The sequences in a step."},
       {"precision", words(precision_words), "bf16",
        "`fp8` and `mxfp8` apply to the arithmetic of the linear layers, and to the inputs that those keep."},
       {"fp8_weights", Format::boolean, "false", "Whether weights are kept and gathered in fp8.", same, true},
       {"moe", moe, unset, "How tokens reach their [experts](model.md#experts)."},
       {"cuda_graphs", words(graph_words), "none",
        "What is replayed as a graph, so that the [host](model.md#the-host) need not launch its kernels.",
        same, true},
       {"compile", Format::boolean, "false", "Whether a compiler fuses the kernels, as `torch.compile` does.",
        same, true},
       {"chunked_loss", Format::boolean, "false",
        "Whether the loss is computed for a few tokens at a time, so that no logits are kept.", same, true},
       {"bytes_per_param", bytes, unset, "The size of each kind of state, for one parameter."},
       {"optimizer", either(words(optimizer_words), optimizer), "adamw", "A word or a map."},
       {"framework", words(frameworks), "megatron-core",
        "It sets the efficiency of the kernels and the default overlaps."},
       {"flash_attention", Format::boolean, "true",
        "Whether attention is one fused kernel that stores no score matrix."},
       {"overlap", overlap, unset, "Which traffic runs beside computation."},
       {"step_time", Format::time, unset,
        "A measured step of the stated layout. All computation is scaled to match it, in every layout."}},
      unset,
      "The [settings](#training) that a reconfiguration must not change."};
}

Training read_training(const Value& section, const Gpu& gpu, Calibration& calibration) {
  Training training;
  training.seq_len = read_size(section["seq_len"], longest_sequence);
  training.global_batch = read_size(section["global_batch"], largest_batch);
  training.precision = section["precision"].choice(precision_words);
  if (is_fp8(training.precision) && gpu.fp8_flops == 0)
    section["precision"].fail("this GPU has no fp8; use bf16 or fp16");

  const Bytes moments = read_optimizer(section["optimizer"], training.optimizer);
  const Value bytes = section["bytes_per_param"];
  const bool fp8_weights = section["fp8_weights"].boolean();
  if (fp8_weights && !is_fp8(training.precision)) section["fp8_weights"].fail("needs precision fp8 or mxfp8");
  training.bytes_per_param = read_bytes_per_param(bytes, training.precision, moments, fp8_weights);
  training.moe = read_dispatch(section["moe"]);
  training.cuda_graphs = section["cuda_graphs"].choice(graph_words);
  training.compile = section["compile"].boolean();
  training.chunked_loss = section["chunked_loss"].boolean();
  if (const Bytes offloaded = training.optimizer.offloaded; training.bytes_per_param.moments < offloaded)
    bytes["moments"].fail("is less than the {} bytes that the optimizer offloads", offloaded.value);
  training.flash_attention = section["flash_attention"].boolean();

  const std::string& framework = calibration.framework = frameworks[section["framework"].word(frameworks)];
  const Value overlap = section["overlap"];
  const bool is_core = framework == "megatron-core";
  training.overlap_dp = overlap["dp"].otherwise(is_core || framework == "fsdp" ? "true" : "false").boolean();
  training.overlap_tp = overlap["tp"].otherwise(is_core ? "true" : "false").boolean();
  return training;
}

}  // namespace elsim::scenario
