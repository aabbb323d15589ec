#include "sim/scenario/presets.hpp"

#include <array>

#include "preset_files.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {

const Node& presets(Presets file) {
  static const std::array files{parse_yaml(embedded::models, "presets/models.yaml"),
                                parse_yaml(embedded::gpus, "presets/gpus.yaml"),
                                parse_yaml(embedded::clusters, "presets/clusters.yaml"),
                                parse_yaml(embedded::policies, "presets/policies.yaml"),
                                parse_yaml(embedded::fault_mixes, "presets/fault_mixes.yaml"),
                                parse_yaml(embedded::stacks, "presets/stacks.yaml"),
                                parse_yaml(embedded::constants, "presets/constants.yaml"),
                                parse_yaml(embedded::recovery_constants, "presets/recovery_constants.yaml")};
  return files[static_cast<std::size_t>(file)];
}

Format preset_names(Presets file) {
  Keys names;
  for (const Node& entry : presets(file).children) names.push_back(entry.key);
  return words(names);
}

Node preset(Presets file, const Value& name) {
  const std::size_t index = name.word(words_of(preset_names(file).words));
  return with_origin(presets(file).children[index], name.node().origin);
}

Value with_preset(Presets file, const Value& section) {
  if (!section.node().is_map()) return section.replaced(preset(file, section.unrecorded()));
  if (!section["like"]) return section;
  return section.replaced(overlay(preset(file, section["like"].unrecorded()), section.node()));
}

const Constants& fitted_constants() {
  static const Constants constants = [] {
    Constants all;
    for (const Presets file : {Presets::constants, Presets::recovery_constants}) {
      for (const Node& entry : presets(file).children) all[entry.key] = parse_number(entry.text).value_or(0);
    }
    return all;
  }();
  return constants;
}

}  // namespace elsim::scenario
