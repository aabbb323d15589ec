// The formulas in presets/formats, whose README describes them. The same language covers the arithmetic of
// shell scripts and the Python lists in Megatron's options.

#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

struct Formula {
  enum class Kind : std::uint8_t { literal, name, operation };

  Kind kind = Kind::operation;
  std::string text;  // the literal, the name, or the operator or function
  std::vector<Formula> operands;

  /// Adds every name that the formula mentions.
  void collect_names(std::set<std::string>& names) const;
};

/// Parses the value's text. An error names that value.
Formula parse_formula(const Value& source);

/// Gives the value of a name, or a missing value. Inside `[... for layer in N]` it is also told the layer.
using Lookup = std::function<Value(const std::string& name, int layer)>;

/// Evaluates a formula. A result that is copied from a name keeps its origin, and one that is computed has
/// that of `place`. Arithmetic on a missing value gives that missing value.
Value evaluate(const Formula& formula, const Lookup& lookup, const Value& place, int layer = -1);

/// Whether the value is anything but missing, empty, zero, false or none.
bool is_true(const Node& node);

}  // namespace elsim::scenario
