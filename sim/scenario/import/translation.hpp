// Translates another tool's options into scenario keys, by one of the tables in presets/formats.

#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/scenario/import/formula.hpp"
#include "sim/scenario/import/fragment.hpp"

namespace elsim::scenario {

enum class FileFormat : std::uint8_t { hugging_face, megatron, torchtitan, deepspeed, nemo, neox };

const Node& format_table(FileFormat format);

/// Returns one flat map of the document's values, in which a nested one has a dotted name. Dashes in names
/// become underscores.
Node flatten(const Node& document);

class Translation {
 public:
  /// `options` is a flat map. The formulas in `overrides` replace the table's defaults of the same names.
  Translation(FileFormat format, Node options, const Node& overrides = {});

  /// Returns an option, or else its default or the table's own figure of that name.
  Value operator[](const std::string& name) const { return lookup(name, -1); }
  /// Returns the scenario keys that the table lists in that section. It throws if the table refuses the
  /// options.
  Fragment keys(const std::string& section = "keys") const;
  bool reads(const std::string& option) const { return read_.contains(option); }
  /// Whether the option's name matches one of the patterns in that section of the table.
  bool matches(const char* section, const std::string& option) const;
  /// Returns the options that are turned on, and are neither read nor known to be harmless.
  std::vector<Value> unread() const;
  /// Returns what the user should know, including the options that change nothing in elsim.
  Keys notes() const;

 private:
  Value lookup(const std::string& name, int layer) const;
  Value value_of(const Node& formula, int layer = -1) const;
  /// Returns the entries of a section whose condition holds.
  std::vector<Node> applying(const char* section) const;

  const Node& table_;
  Value options_;
  Node defaults_;
  std::set<std::string> read_;
  mutable std::map<std::string, Formula> parsed_;
  mutable std::map<std::pair<std::string, int>, Value> known_;
};

}  // namespace elsim::scenario
