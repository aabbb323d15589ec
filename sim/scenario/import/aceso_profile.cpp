// Reads Aceso's measurements of operators and collectives (microsoft/SuperScaler).

#include <algorithm>
#include <regex>
#include <set>

#include "sim/base/input_error.hpp"
#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

using Operators = std::vector<ProfiledOperator>;

/// The time that Aceso's profiler records for an operator that failed to run.
constexpr double failed_time = 1e7;
/// Every kind of profile ends with two operators that are the head of the model.
constexpr int closing_operators = 2;

bool is_resnet(const Operators& table) { return table.front().name == "conv1"; }

Operators read_operators(const std::filesystem::path& file) {
  Operators table;
  for (const Value& row : parse_csv(read_text(file), file.string(), "op_name")) {
    const auto time = [&](const char* column) { return Seconds{1e-6 * row[column].number(0, 1e12)}; };
    const auto size = [&](const char* column) { return Bytes{0x1p20 * row[column].number(0, 1e12)}; };
    ProfiledOperator& op = table.emplace_back(
        ProfiledOperator{row["op_name"].text(), time("forward_compute"), time("backward_compute"),
                         size("input_size"), size("output_size"), size("weights"), size("activations"),
                         size("fwd_reserved"), size("bwd_reserved")});
    if (std::max(op.forward, op.backward) >= Seconds{1e-6 * failed_time})
      op.failure =
          fmt::format("operator {} failed to run when it was profiled ({})", op.name, row.node().origin);
  }
  // Operators are identified by their row position, so a missing row at either end must be detected.
  const auto is_whole = [&] {
    const std::string& last = table.back().name;
    const std::string& before = table[table.size() - closing_operators].name;
    if (is_resnet(table)) return before == "avgpool" && last == "fc";
    return table.front().name.ends_with("embedding") && before.ends_with("final-layernorm") &&
           last.ends_with("post-process");
  };
  if (std::ssize(table) <= 1 + closing_operators || !is_whole())
    fail_at(
        file,
        "expected a row for the embedding, those of one layer, final-layernorm and post-process, or the rows "
        "of a ResNet from conv1 to fc");
  return table;
}

std::map<double, Seconds> read_collective(const std::filesystem::path& file) {
  std::map<double, Seconds> times;
  for (const Value& row : parse_csv(read_text(file), file.string())) {
    const std::vector<Node>& cells = row.node().children;
    if (cells.size() != 2) row.fail("expected a size in MiB and a time in ms");
    times[row[cells[0].key].number(0, 1e12)] = Seconds{1e-3 * row[cells[1].key].number(0, 1e12)};
  }
  if (times.empty()) fail_at(file, "expected rows with a size in MiB and a time in ms");
  return times;
}

/// Checks that all tables list the same operators in the same order.
void check_alike(const Profile& profile) {
  const auto length = [](const auto& entry) { return entry.second.size(); };
  const Operators& fullest = std::ranges::max_element(profile.tables, {}, length)->second;
  const auto name = &ProfiledOperator::name;
  for (const auto& [key, table] : profile.tables) {
    const auto odd = std::ranges::mismatch(fullest, table, {}, name, name).in1;
    if (odd != fullest.end())
      fail_at(profile.file_of(key), "operator {} is missing or out of place", odd->name);
  }
}

void add_rows(Profile& profile, int first, int end) {
  for (int row = first; row < end; ++row) profile.rows.push_back(row);
}

void start_layer(Profile& profile) { profile.layer_starts.push_back(static_cast<int>(profile.rows.size())); }

/// A ResNet's table lists every operator. `head` is the row of the first operator after the last layer.
void lay_out_resnet(Profile& profile, const Operators& table, int head, const Value& layers) {
  for (int row = 0; row < head; ++row) {
    if (table[row].name.ends_with("-conv1")) start_layer(profile);
    add_rows(profile, row, row + 1);
  }
  const int blocks = static_cast<int>(profile.layer_starts.size());
  if (layers.otherwise(blocks).count(most_layers) != blocks)
    layers.fail("the profile has {} residual blocks, which are its layers", blocks);
}

/// The table of a GPT lists one layer, and T5's lists one layer of each stack.
void lay_out_transformer(Profile& profile, const Operators& table, int head, int layers) {
  const auto decoder = static_cast<int>(
      std::ranges::find(table, "decoder-embedding", &ProfiledOperator::name) - table.begin());
  const bool has_decoder = decoder > 2 && decoder + 1 < head;
  add_rows(profile, 0, 1);
  for (int layer = 0; layer < (has_decoder ? 2 : 1) * layers; ++layer) {
    start_layer(profile);
    if (layer < layers) add_rows(profile, 1, has_decoder ? decoder - 1 : head);
    // The encoder's last norm and the decoder's embedding count as part of the decoder's first layer.
    if (layer >= layers) add_rows(profile, layer == layers ? decoder - 1 : decoder + 1, head);
  }
}

void lay_out(Profile& profile, const Value& layers) {
  const Operators& table = profile.tables.begin()->second;
  const int head = static_cast<int>(table.size()) - closing_operators;
  if (is_resnet(table)) {
    lay_out_resnet(profile, table, head, layers);
  } else {
    lay_out_transformer(profile, table, head, layers.count(most_layers));
  }
  start_layer(profile);
  add_rows(profile, head, head + closing_operators);
}

}  // namespace

Profile read_aceso_profile(const Value& model, const Workload& workload) {
  namespace fs = std::filesystem;
  const Value section = model["profile"];
  const fs::path folder = section["dir"].text();
  const std::string name = section["name"].text();
  std::error_code error;
  const std::set<fs::path> files(fs::directory_iterator(folder, error), fs::directory_iterator{});
  if (error) section["dir"].fail("{} cannot be read: {}", folder.string(), error.message());

  Profile profile{.prefix = folder / name,
                  .sums_reserves = section["reserve"].word({"max", "min"}) == 0,
                  .links = workload.cluster.intra_node.rate()};
  std::set<std::string> names;
  const std::regex of_operators(R"((.+)_mbs(\d{1,6})_tp(\d{1,6})_algo([01])\.csv)");
  const std::regex of_collective(R"(prim_(.+)_all_(gather|to_all)_(\d{1,6})gpus\.csv)");
  for (const fs::path& file : files) {
    const std::string base = file.filename();
    std::smatch match;
    if (std::regex_match(base, match, of_collective) && match[1] == name) {
      const Resharding collective = match[2] == "gather" ? Resharding::all_gather : Resharding::all_to_all;
      profile.collectives[{collective, std::stoi(match[3])}] = read_collective(file);
    } else if (std::regex_match(base, match, of_operators)) {
      names.insert(match[1]);
      if (match[1] == name)
        profile.tables[{std::stoi(match[2]), std::stoi(match[3]), std::stoi(match[4])}] =
            read_operators(file);
    }
  }
  if (profile.tables.empty()) {
    section["name"].fail("{} has no files {}_mbs<M>_tp<T>_algo0.csv{}", folder.string(), name,
                         names.empty() ? "" : "; " + suggestion(name, {names.begin(), names.end()}));
  }
  check_alike(profile);
  lay_out(profile, model["layers"]);
  if (is_resnet(profile.tables.begin()->second) || workload.training.precision == Precision::fp32)
    profile.weight = Bytes{4};
  return profile;
}

}  // namespace elsim::scenario
