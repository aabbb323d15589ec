#include <fmt/format.h>

#include "analysis/preset_list.hpp"
#include "analysis/tables/table.hpp"
#include "analysis/tables/tables.hpp"
#include "analysis/words.hpp"

namespace elsim {

std::string preset_tables() {
  std::vector<TableRow> models{{"model", "parameters", "active", "layers", "experts"}};
  for (const auto& [name, workload, _] : list_presets(Presets::models)) {
    const Model& model = *workload.model;
    models.push_back({name, count_text(model.params()), count_text(model.active_params()),
                      std::to_string(model.layers()),
                      model.experts() > 0 ? std::to_string(model.experts()) : "-"});
  }
  std::vector<TableRow> gpus{
      {"gpu", "memory", "16-bit TFLOP/s", "memory bandwidth", "intra-node", "constants"}};
  for (const auto& [name, workload, inherits] : list_presets(Presets::gpus)) {
    const Cluster& cluster = workload.cluster;
    const auto rate = [](Bandwidth bandwidth) { return to_text(Bytes{bandwidth.value}) + "/s"; };
    gpus.push_back({name, to_text(cluster.gpu.memory), fmt::format("{:.0f}", cluster.gpu.flops / 1e12),
                    rate(cluster.gpu.memory_bandwidth), rate(cluster.intra_node.bandwidth),
                    inherits ? "inherited" : "fitted"});
  }
  std::vector<TableRow> clusters{{"cluster", "nodes", "GPUs a node", "GPUs on one NVLink fabric"}};
  for (const auto& [name, workload, _] : list_presets(Presets::clusters)) {
    const Cluster& cluster = workload.cluster;
    clusters.push_back({name, std::to_string(cluster.nodes), std::to_string(cluster.gpus_per_node),
                        std::to_string(cluster.gpus_per_island())});
  }
  std::vector<TableRow> policies{{"policy", "redundancy", "checkpoints", "on failure"}};
  for (const Node& entry : presets(Presets::policies).children) {
    const Value policy(entry);
    policies.push_back({entry.key, policy["redundancy"]["kind"].text(), policy["checkpoint"]["mode"].text(),
                        policy["on_failure"].text()});
  }
  return fmt::format("{}\n{}\n{}\n{}", format_table(models), format_table(gpus), format_table(clusters),
                     format_table(policies));
}

}  // namespace elsim
