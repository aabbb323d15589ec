#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/scenario/text_file.hpp"

namespace elsim::scenario {

/// The deepest nesting of lists and maps that any input file may have.
inline constexpr int deepest_nesting = 32;

/// A YAML value that remembers where it was written. Aliases and merge keys are already expanded.
struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  // The node's key in its parent map.
  std::string text;
  std::vector<Node> children;
  std::string origin;  // Where the value came from: "file:line", or the flag that set it.
  bool blank = false;  // Whether the value is null because it was left empty, and not written as `null`.

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  const Node* find(std::string_view name) const;
  Node* find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }
  /// Adds the child under that key, or replaces the one that is there.
  Node& set(std::string name, Node child);
};

/// Parses one YAML document. `name` identifies the text in error messages.
Node parse_yaml(const std::string& text, const std::string& name);
Node load_yaml(const std::filesystem::path& file);
/// Formats the node as YAML on one line, in the form that `--set` accepts.
std::string yaml_line(const Node& node);
/// Formats the node in the style of a scenario file: short nested maps and lists, and all lists of scalars,
/// stay on one line.
std::string yaml_text(const Node& node);

/// Returns the node with its origin, and that of all its descendants, set to `origin`.
Node with_origin(Node node, const std::string& origin);

/// Expands the shorthand `key: word` in the map to `key: {main_key: word}`.
void expand_shorthand(Node& map, const std::string& key, const std::string& main_key);

/// Merges two documents. Values in `top` take precedence, and `base` supplies those that are missing or null
/// in `top`, at any depth.
Node overlay(const Node& base, const Node& top);

}  // namespace elsim::scenario
