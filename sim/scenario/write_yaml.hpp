#pragma once

#include <string>

#include "sim/scenario/document.hpp"

namespace elsim::scenario {

/// Formats the node as YAML on one line, in the form that `--set` accepts.
std::string yaml_line(const Node& node);
/// Formats the node in the style of a scenario file: short nested maps and lists, and all lists of scalars,
/// stay on one line.
std::string yaml_text(const Node& node);

}  // namespace elsim::scenario
