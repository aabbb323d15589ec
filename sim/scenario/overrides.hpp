#pragma once

#include <string>

#include "sim/scenario/document.hpp"

namespace elsim::scenario {

/// A scenario value that is set on the command line.
struct Override {
  /// An assignment such as "cluster.nodes=4". The value is YAML, and `null` restores the default.
  std::string assignment;
  std::string origin;  // The flag as the user typed it, for error messages.

  std::string key() const { return assignment.substr(0, assignment.find('=')); }
};

/// Applies the override to the scenario. In the key, a list item is addressed by its index or, like a policy,
/// by its name. `*` addresses all items of a list.
void apply(const Override& change, Node& scenario);

}  // namespace elsim::scenario
