#pragma once

#include <string>

#include "sim/scenario/document.hpp"

namespace elsim::scenario {

/// On one line, as `--set` takes it.
std::string yaml_line(const Node& node);
/// As in a scenario file: what fits on a line is kept on one.
std::string yaml_text(const Node& node);

}  // namespace elsim::scenario
