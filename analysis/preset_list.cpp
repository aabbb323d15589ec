#include "analysis/preset_list.hpp"

#include <fmt/format.h>

#include "policies/policies.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim {

std::vector<ListedPreset> list_presets(Presets file) {
  const char* const cluster_key = file == Presets::gpus ? "cluster.gpu" : "cluster";
  std::vector<ListedPreset> all;
  for (const Node& entry : presets(file).children) {
    const Override choice{fmt::format("{}={}", file == Presets::models ? "model" : cluster_key, entry.key),
                          "presets"};
    const Scenario scenario = read_scenario(
        parse_yaml("{model: gpt-2, cluster: h100-8, training: {flash_attention: false}}", "presets"),
        "presets", policy_registry(), {choice});
    all.push_back({entry.key, scenario.job.workload, !scenario.notes.empty()});
  }
  return all;
}

}  // namespace elsim
