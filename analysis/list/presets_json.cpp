// Builds the JSON document of `elsim list`.

#include "analysis/list/preset_list.hpp"
#include "analysis/output/json.hpp"

namespace elsim::list {

std::string presets_json() {
  output::Json json{{"version", scenario::format_version}};
  for (const auto& [name, workload, inherits, resolved] : list_presets(scenario::Presets::models)) {
    const Model& model = *workload.model;
    json["models"].push_back({{"name", name},
                              {"params", output::amount(model.params())},
                              {"active_params", output::amount(std::round(model.active_params()))},
                              {"layers", model.layers()}});
  }
  for (const auto& [name, workload, inherits, resolved] : list_presets(scenario::Presets::gpus)) {
    const Gpu& gpu = workload.cluster.gpu;
    json["gpus"].push_back({{"name", name},
                            {"memory_bytes", output::whole(gpu.memory)},
                            {"tflops", gpu.flops / 1e12},
                            {"inherits_constants", inherits}});
  }
  for (const auto& [name, workload, inherits, resolved] : list_presets(scenario::Presets::clusters)) {
    json["clusters"].push_back({{"name", name},
                                {"nodes", workload.cluster.nodes},
                                {"gpus_per_node", workload.cluster.gpus_per_node}});
  }
  for (const scenario::Node& policy : scenario::presets(scenario::Presets::policies).children)
    json["policies"].push_back({{"name", policy.key}});
  return output::json_text(json);
}

}  // namespace elsim::list
