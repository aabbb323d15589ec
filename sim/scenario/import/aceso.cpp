// Imports the operator profiles, link measurements and layouts of Aceso (microsoft/SuperScaler).

#include <algorithm>
#include <regex>
#include <set>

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
/// The time that Aceso's profiler records for an operator that failed to run.
constexpr double failed_time = 1e7;

ProfileTable read_table(const fs::path& file) {
  ProfileTable table;
  for (const Value& row : parse_csv(read_text(file), file.string(), "op_name")) {
    const auto number = [&](const char* column) { return row[column].number(0, 1e12); };
    const std::string name = row["op_name"].text();
    if (std::max(number("forward_compute"), number("backward_compute")) >= failed_time && !table.failure) {
      table.failure =
          fmt::format("operator {} failed to run when it was profiled ({})", name, row.node().origin);
    }
    table.operators.push_back({name, microsecond * number("forward_compute"),
                               microsecond * number("backward_compute"), mebibyte * number("input_size"),
                               mebibyte * number("output_size"), mebibyte * number("weights"),
                               mebibyte * number("activations"), mebibyte * number("fwd_reserved"),
                               mebibyte * number("bwd_reserved")});
  }
  const std::vector<ProfiledOperator>& ops = table.operators;
  // Operators are identified by their row position, so a missing row at either end must be detected.
  const bool whole = std::ssize(ops) > 1 + closing_operators && ops.front().name.ends_with("embedding") &&
                     ops.back().name.ends_with("post-process") &&
                     ops[ops.size() - closing_operators].name.starts_with("final");
  if (!whole)
    fail_at(file, "expected a row for the embedding, those of one layer, final-layernorm and post-process");
  return table;
}

/// Checks that all tables list the same operators in the same order.
void check_alike(const Profile& profile) {
  const auto length = [](const auto& entry) { return entry.second.operators.size(); };
  const auto& fullest = std::ranges::max_element(profile.tables, {}, length)->second.operators;
  const auto name = &ProfiledOperator::name;
  for (const auto& [key, table] : profile.tables) {
    const auto odd = std::ranges::mismatch(fullest, table.operators, {}, name, name).in1;
    if (odd == fullest.end()) continue;
    const std::string file = fmt::format("{}_mbs{}_tp{}_algo0.csv", profile.prefix, key.first, key.second);
    fail_at(file, "operator {} is missing or out of place", odd->name);
  }
}

/// Returns the value that all operators of a stage share, and fails if they differ.
int uniform(const Value& by_operator) {
  std::set<int> values;
  for (const Value& item : by_operator.items()) values.insert(count_or(item, 0));
  if (values.size() != 1) by_operator.fail("expected the same value for all of the stage's operators");
  return *values.begin();
}

}  // namespace

Profile read_aceso_profile(const Value& section) {
  const fs::path folder = section["dir"].text();
  const std::string name = section["name"].text();
  std::error_code error;
  const std::set<fs::path> files(fs::directory_iterator(folder, error), fs::directory_iterator{});
  if (error) section["dir"].fail("{} cannot be read: {}", folder.string(), error.message());

  Profile profile{folder / name};
  std::set<std::string> names;
  const std::regex pattern(R"((.+)_mbs(\d{1,6})_tp(\d{1,6})_algo0\.csv)");
  for (const fs::path& file : files) {
    const std::string base = file.filename();
    std::smatch match;
    if (!std::regex_match(base, match, pattern)) continue;
    names.insert(match[1]);
    if (match[1] == name) profile.tables[{std::stoi(match[2]), std::stoi(match[3])}] = read_table(file);
  }
  if (profile.tables.empty()) {
    section["name"].fail("{} has no files {}_mbs<M>_tp<T>_algo0.csv{}", folder.string(), name,
                         names.empty() ? "" : "; " + suggestion(name, {names.begin(), names.end()}));
  }
  check_alike(profile);
  return profile;
}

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
    fragment.set("cluster." + links, fmt::format("{{bandwidth: {}GiB/s, latency: {:.3f}us, efficiency: 1}}",
                                                 bandwidth.value / 0x1p30, latency / microsecond));
  }
  return fragment;
}

Fragment import_aceso_layout(const fs::path& file) {
  const Value config(load_json(file));
  const std::vector<Value> operators = config["num_ops_in_each_stage"].items();
  if (operators.empty()) config["num_ops_in_each_stage"].fail("missing; expected a layout that Aceso wrote");
  const auto of_stage = [&](const char* key, std::size_t stage) {
    const std::vector<Value> items = config[key].items();
    if (items.size() != operators.size())
      config[key].fail("expected an entry for each of the {} stages", operators.size());
    return items[stage];
  };

  std::vector<std::string> stages;
  int widest = 1;
  for (std::size_t stage = 0; stage < operators.size(); ++stage) {
    if (config["algo_of_each_op"] && uniform(of_stage("algo_of_each_op", stage)) != 0)
      of_stage("algo_of_each_op", stage).fail("only algorithm 0 is read from a profile");
    const int dp = uniform(of_stage("data_parallel_size_of_each_op", stage));
    widest = std::max(widest, dp);
    const bool recomputes =
        !config["checkpoint_activations"] || of_stage("checkpoint_activations", stage).boolean();
    std::vector<std::int64_t> flags;
    for (const Value& flag : of_stage("recompute_ops", stage).items())
      flags.push_back(recomputes ? flag.integer(0, 1) : 0);
    stages.push_back(
        fmt::format("{{operators: {}, tp: {}, dp: {}, recomputed: [{}]}}", count_or(operators[stage], 0),
                    uniform(of_stage("model_parallel_size_of_each_op", stage)), dp, fmt::join(flags, ", ")));
  }
  // Aceso's micro-batch size is the total over all dp replicas.
  const int micro_batch = config["micro_batch_size"].count(1 << 24);
  if (micro_batch % widest != 0) config["micro_batch_size"].fail("dp {} does not divide it", widest);

  Fragment fragment(config["num_ops_in_each_stage"].node().origin);
  fragment.set("layout.stages", fmt::format("[{}]", fmt::join(stages, ", ")));
  fragment.set("layout.micro_batch", micro_batch / widest);
  fragment.copy("model.layers", config["num_layers"]);
  fragment.copy("training.global_batch", config["global_batch_size"]);
  fragment.copy("training.seq_len", config["seq_length"]);
  return fragment;
}

}  // namespace elsim::scenario
