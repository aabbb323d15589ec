#include "analysis/list/preset_list.hpp"

#include <fmt/format.h>

#include "sim/scenario/scenario.hpp"

namespace elsim::list {

std::vector<ListedPreset> list_presets(scenario::Presets file) {
  constexpr std::array keys{"model", "cluster.gpu", "cluster", "policies"};  // in the order of Presets
  std::vector<ListedPreset> all;
  for (const scenario::Node& entry : scenario::presets(file).children) {
    const scenario::Override choice{fmt::format("{}={}", keys.at(static_cast<std::size_t>(file)), entry.key),
                                    "presets"};
    const scenario::Scenario scenario = scenario::read_scenario(
        scenario::parse_yaml("{model: gpt-2, cluster: h100-8, training: {flash_attention: false}}",
                             "presets"),
        "presets", {choice});
    all.push_back({entry.key, scenario.job.workload, !scenario.notes.empty(), scenario.resolved});
  }
  return all;
}

}  // namespace elsim::list
