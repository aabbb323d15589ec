#include "analysis/list/preset_list.hpp"

#include <fmt/format.h>

#include "analysis/output/json.hpp"
#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"

namespace elsim::list {
namespace {

using output::TableRow;
using scenario::Presets;
using scenario::Scenario;

/// Returns a scenario for each preset in the file, which uses that preset and has its name. Such a scenario
/// has notes only if its GPU inherits the fitted constants of another.
std::vector<Scenario> read_presets(Presets file) {
  constexpr std::array keys{"model", "cluster.gpu", "cluster", "policies"};  // in the order of Presets
  const scenario::Node base =
      scenario::parse_yaml("{model: gpt-2, cluster: h100-8, training: {flash_attention: false}}", "presets");
  std::vector<Scenario> all;
  for (const scenario::Node& entry : scenario::presets(file).children) {
    const std::string choice = fmt::format("{}={}", keys.at(static_cast<std::size_t>(file)), entry.key);
    all.push_back(scenario::read_scenario(base, "presets", {{choice, "presets"}}));
    all.back().name = entry.key;
  }
  return all;
}

}  // namespace

std::string presets_json() {
  output::Json json{{"version", scenario::format_version}};
  for (const Scenario& preset : read_presets(Presets::models)) {
    const Model& model = *preset.job.workload.model;
    json["models"].push_back({{"name", preset.name},
                              {"params", output::amount(model.params())},
                              {"active_params", output::amount(std::round(model.active_params()))},
                              {"layers", model.layers()}});
  }
  for (const Scenario& preset : read_presets(Presets::gpus)) {
    const Gpu& gpu = preset.job.workload.cluster.gpu;
    json["gpus"].push_back({{"name", preset.name},
                            {"memory_bytes", output::whole(gpu.memory)},
                            {"tflops", gpu.flops / 1e12},
                            {"inherits_constants", !preset.notes.empty()}});
  }
  for (const Scenario& preset : read_presets(Presets::clusters)) {
    const Cluster& cluster = preset.job.workload.cluster;
    json["clusters"].push_back(
        {{"name", preset.name}, {"nodes", cluster.nodes}, {"gpus_per_node", cluster.gpus_per_node}});
  }
  for (const scenario::Node& policy : scenario::presets(Presets::policies).children)
    json["policies"].push_back({{"name", policy.key}});
  for (const auto& [key, file] :
       {std::pair("fault_mixes", Presets::fault_mixes), std::pair("stacks", Presets::stacks)}) {
    for (const scenario::Node& entry : scenario::presets(file).children)
      json[key].push_back({{"name", entry.key}});
  }
  return output::json_text(json);
}

std::string preset_tables() {
  std::vector<TableRow> models{{"model", "parameters", "active", "layers", "experts"}};
  for (const Scenario& preset : read_presets(Presets::models)) {
    const Model& model = *preset.job.workload.model;
    models.push_back({preset.name, output::count_text(model.params()),
                      output::count_text(model.active_params()), std::to_string(model.layers()),
                      model.experts() > 0 ? std::to_string(model.experts()) : "-"});
  }
  std::vector<TableRow> gpus{
      {"gpu", "memory", "16-bit TFLOP/s", "memory bandwidth", "intra-node", "constants"}};
  for (const Scenario& preset : read_presets(Presets::gpus)) {
    const Cluster& cluster = preset.job.workload.cluster;
    const auto rate = [](Bandwidth bandwidth) { return to_text(Bytes{bandwidth.value}) + "/s"; };
    gpus.push_back({preset.name, to_text(cluster.gpu.memory), fmt::format("{:.0f}", cluster.gpu.flops / 1e12),
                    rate(cluster.gpu.memory_bandwidth), rate(cluster.intra_node.bandwidth),
                    preset.notes.empty() ? "fitted" : "inherited"});
  }
  std::vector<TableRow> clusters{{"cluster", "nodes", "GPUs a node", "GPUs on one NVLink fabric"}};
  for (const Scenario& preset : read_presets(Presets::clusters)) {
    const Cluster& cluster = preset.job.workload.cluster;
    clusters.push_back({preset.name, std::to_string(cluster.nodes), std::to_string(cluster.gpus_per_node),
                        std::to_string(cluster.gpus_per_nvlink_domain())});
  }
  std::vector<TableRow> policies{{"policy", "redundancy", "checkpoints", "tier", "on failure", "ladder"}};
  for (const Scenario& preset : read_presets(Presets::policies)) {
    TableRow& row = policies.emplace_back(TableRow{preset.name});
    for (const std::string key :
         {"redundancy.kind", "checkpoint.mode", "checkpoint.tiers.#0.in", "on_failure"})
      row.push_back(preset.resolved.text_of("policies.#0." + key).value_or("-"));
    std::string ladder;
    for (const policy::LadderStep& step : preset.policies.front().recovery.ladder)
      ladder += fmt::format("{}{}", ladder.empty() ? "" : ", ", output::word(step.rung));
    row.push_back(ladder.empty() ? "-" : ladder);
  }
  const auto names = [](Presets file) {
    return output::list_text(scenario::words_of(scenario::preset_names(file).words));
  };
  return fmt::format("{}\n{}\n{}\n{}\nThe fault mixes are {}. The software stacks are {}.\n",
                     output::format_table(models), output::format_table(gpus), output::format_table(clusters),
                     output::format_table(policies), names(Presets::fault_mixes), names(Presets::stacks));
}

}  // namespace elsim::list
