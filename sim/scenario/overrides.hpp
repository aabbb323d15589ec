#pragma once

#include <string>

#include "sim/scenario/document.hpp"

namespace elsim::scenario {

/// A value given on the command line.
struct Override {
  std::string assignment;  // "cluster.nodes=4"; the value is YAML, and `null` brings back the default
  std::string origin;      // the flag, as the user typed it

  std::string key() const { return assignment.substr(0, assignment.find('=')); }
};

/// Policies are addressed by name, and the items of other lists by their index; `*` stands for all of them.
void apply(const Override& change, Node& scenario);

}  // namespace elsim::scenario
