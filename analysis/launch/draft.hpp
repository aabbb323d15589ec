// The computation behind `elsim import`: a scenario that is drafted from a launch file.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace elsim::launch {

/// What the command line says in addition to the file.
struct Request {
  std::filesystem::path file;
  std::optional<std::string> model;  // a preset, or a Hugging Face config
  std::optional<std::string> gpu;
  std::optional<int> nodes;
  std::optional<int> gpus_per_node;
  std::vector<scenario::Override> overrides;
};

struct Draft {
  std::string file;
  std::string format;
  scenario::Node document;
  scenario::Scenario scenario;  // the document, read
  std::vector<std::string> notes;
};

Draft draft_scenario(const Request& request);

/// Returns the scenario as a YAML file with comments.
std::string draft_yaml(const Draft& draft);
std::string draft_json(const Draft& draft);

}  // namespace elsim::launch
