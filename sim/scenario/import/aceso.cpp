// Imports the link measurements and the layouts of Aceso (microsoft/SuperScaler).

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/base/input_error.hpp"
#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

namespace fs = std::filesystem;

constexpr Bytes mebibyte{1 << 20};
constexpr Seconds microsecond{1e-6};
/// Returns the stage's entry in one of the configuration's lists.
Value of_stage(const Value& config, const char* key, std::size_t stage) {
  const std::vector<Value> items = config[key].items();
  const std::size_t stages = config["num_ops_in_each_stage"].items().size();
  if (items.size() != stages) config[key].fail("expected an entry for each of the {} stages", stages);
  return items[stage];
}

/// Returns a stage in the form of `layout.stages`, and its dp. Both are those of its widest tp groups.
std::pair<std::string, int> import_stage(const Value& config, std::size_t stage) {
  const int operators = of_stage(config, "num_ops_in_each_stage", stage).count(1 << 24);
  const auto by_operator = [&](const char* key, int least, int most) {
    const Value list = of_stage(config, key, stage);
    std::vector<int> values;
    for (const Value& item : list.items()) values.push_back(item.count(least, most));
    if (std::ssize(values) != operators)
      list.fail("expected a value for each of the {} operators", operators);
    return values;
  };
  const std::vector<int> tp = by_operator("model_parallel_size_of_each_op", 1, 1 << 12);
  const std::vector<int> dp = by_operator("data_parallel_size_of_each_op", 1, 1 << 18);
  for (int op = 1; op < operators; ++op) {
    if (tp[op] * dp[op] != tp[0] * dp[0])
      of_stage(config, "data_parallel_size_of_each_op", stage)
          .fail("operator {} has tp {} x dp {}, and the stage has {} GPUs", op, tp[op], dp[op],
                tp[0] * dp[0]);
  }
  const int widest = std::accumulate(tp.begin(), tp.end(), 1, std::lcm<int, int>);
  const int replicas = tp[0] * dp[0] / widest;
  std::string text = fmt::format("{{operators: {}, tp: {}, dp: {}", operators, widest, replicas);
  const auto add = [&](const char* key, const std::vector<int>& values) {
    text += fmt::format(", {}: [{}]", key, fmt::join(values, ", "));
  };
  const bool recomputes =
      !config["checkpoint_activations"] || of_stage(config, "checkpoint_activations", stage).boolean();
  add("recomputed", recomputes ? by_operator("recompute_ops", 0, 1) : std::vector<int>(operators));
  if (std::ranges::min(tp) < widest) add("operator_tp", tp);
  if (config["algo_of_each_op"] && std::ranges::max(by_operator("algo_of_each_op", 0, 1)) > 0)
    add("algorithms", by_operator("algo_of_each_op", 0, 1));
  return {text + '}', replicas};
}

}  // namespace

Fragment import_aceso_links(const fs::path& folder, const Node& cluster) {
  Fragment fragment(cluster.origin);
  for (const std::string links : {"intra_node", "inter_node"}) {
    const fs::path file = folder / ("p2p_" + links + ".csv");
    const Node* stated = cluster.find(links);
    std::error_code ignored;
    if ((stated != nullptr && stated->find("bandwidth") != nullptr) || !fs::exists(file, ignored)) continue;

    // The largest message gives the bandwidth. The latency is the time that the smallest message takes beyond
    // what that bandwidth explains.
    const Value rates = parse_csv(read_text(file), file.string()).front();
    std::map<double, Bandwidth> by_size;
    for (const Node& cell : rates.node().children) {
      const double size = parse_number(cell.key).value_or(0);
      if (size <= 0) rates.fail("expected message sizes in MiB in the first row, and GiB/s in the second");
      by_size[size] = Bandwidth{rates[cell.key].number(1e-3, 1e6) * 0x1p30};
    }
    const Bandwidth bandwidth = by_size.rbegin()->second;
    const Bytes smallest = mebibyte * by_size.begin()->first;
    const Seconds latency = std::max(smallest / by_size.begin()->second - smallest / bandwidth, Seconds{});
    std::vector<std::string> measured;
    measured.reserve(by_size.size());
    for (const auto& [size, rate] : by_size)
      measured.push_back(fmt::format("{{size: {}MiB, bandwidth: {}GiB/s}}", size, rate.value / 0x1p30));
    fragment.set("cluster." + links,
                 fmt::format("{{bandwidth: {}GiB/s, latency: {:.3f}us, efficiency: 1, by_size: [{}]}}",
                             bandwidth.value / 0x1p30, latency / microsecond, fmt::join(measured, ", ")));
  }
  return fragment;
}

Fragment import_aceso_layout(const fs::path& file) {
  const Value config(load_json(file));
  const std::vector<Value> operators = config["num_ops_in_each_stage"].items();
  if (operators.empty()) config["num_ops_in_each_stage"].fail("missing; expected a layout that Aceso wrote");
  std::vector<std::string> stages;
  int widest = 1;
  for (std::size_t stage = 0; stage < operators.size(); ++stage) {
    const auto [text, dp] = import_stage(config, stage);
    stages.push_back(text);
    widest = std::max(widest, dp);
  }
  // Aceso's micro-batch size is the total over all dp replicas.
  const int micro_batch = config["micro_batch_size"].count(1 << 24);
  if (micro_batch % widest != 0) config["micro_batch_size"].fail("dp {} does not divide it", widest);

  Fragment fragment(config["num_ops_in_each_stage"].node().origin);
  fragment.set("layout.stages", fmt::format("[{}]", fmt::join(stages, ", ")));
  fragment.set("layout.micro_batch", micro_batch / widest);
  // A ResNet lists the blocks of each of its parts, and its profile gives their sum.
  if (config["num_layers"].node().is_scalar()) fragment.copy("model.layers", config["num_layers"]);
  fragment.copy("training.global_batch", config["global_batch_size"]);
  fragment.copy("training.seq_len", config[config["seq_length"] ? "seq_length" : "encoder_seq_length"]);
  return fragment;
}

}  // namespace elsim::scenario
