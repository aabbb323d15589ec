#include "analysis/list/preset_list.hpp"

#include <fmt/format.h>

#include "policies/policies.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::list {

std::vector<ListedPreset> list_presets(scenario::Presets file) {
  const char* const cluster_key = file == scenario::Presets::gpus ? "cluster.gpu" : "cluster";
  std::vector<ListedPreset> all;
  for (const scenario::Node& entry : scenario::presets(file).children) {
    const scenario::Override choice{
        fmt::format("{}={}", file == scenario::Presets::models ? "model" : cluster_key, entry.key),
        "presets"};
    const scenario::Scenario scenario = scenario::read_scenario(
        scenario::parse_yaml("{model: gpt-2, cluster: h100-8, training: {flash_attention: false}}",
                             "presets"),
        "presets", policies::policy_registry(), {choice});
    all.push_back({entry.key, scenario.job.workload, !scenario.notes.empty()});
  }
  return all;
}

}  // namespace elsim::list
