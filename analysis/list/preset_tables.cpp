// Builds the terminal output of `elsim list`.

#include <fmt/format.h>

#include "analysis/list/preset_list.hpp"
#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"

namespace elsim::list {

std::string preset_tables() {
  std::vector<output::TableRow> models{{"model", "parameters", "active", "layers", "experts"}};
  for (const auto& [name, workload, inherits, resolved] : list_presets(scenario::Presets::models)) {
    const Model& model = *workload.model;
    models.push_back({name, output::count_text(model.params()), output::count_text(model.active_params()),
                      std::to_string(model.layers()),
                      model.experts() > 0 ? std::to_string(model.experts()) : "-"});
  }
  std::vector<output::TableRow> gpus{
      {"gpu", "memory", "16-bit TFLOP/s", "memory bandwidth", "intra-node", "constants"}};
  for (const auto& [name, workload, inherits, resolved] : list_presets(scenario::Presets::gpus)) {
    const Cluster& cluster = workload.cluster;
    const auto rate = [](Bandwidth bandwidth) { return to_text(Bytes{bandwidth.value}) + "/s"; };
    gpus.push_back({name, to_text(cluster.gpu.memory), fmt::format("{:.0f}", cluster.gpu.flops / 1e12),
                    rate(cluster.gpu.memory_bandwidth), rate(cluster.intra_node.bandwidth),
                    inherits ? "inherited" : "fitted"});
  }
  std::vector<output::TableRow> clusters{{"cluster", "nodes", "GPUs a node", "GPUs on one NVLink fabric"}};
  for (const auto& [name, workload, inherits, resolved] : list_presets(scenario::Presets::clusters)) {
    const Cluster& cluster = workload.cluster;
    clusters.push_back({name, std::to_string(cluster.nodes), std::to_string(cluster.gpus_per_node),
                        std::to_string(cluster.gpus_per_island())});
  }
  std::vector<output::TableRow> policies{{"policy", "redundancy", "checkpoints", "on failure"}};
  for (const ListedPreset& preset : list_presets(scenario::Presets::policies)) {
    output::TableRow& row = policies.emplace_back(output::TableRow{preset.name});
    for (const std::string key : {"redundancy.kind", "checkpoint.mode", "on_failure"})
      row.push_back(preset.resolved.text_of("policies.#0." + key).value_or(""));
  }
  return fmt::format("{}\n{}\n{}\n{}", output::format_table(models), output::format_table(gpus),
                     output::format_table(clusters), output::format_table(policies));
}

}  // namespace elsim::list
