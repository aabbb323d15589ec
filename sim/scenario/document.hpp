#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/scenario/text_file.hpp"

namespace elsim::scenario {

/// Of lists and maps, in any file.
inline constexpr int deepest_nesting = 32;

/// A YAML value that remembers where it was written. Aliases and merge keys are already expanded.
struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  // under which its map holds it
  std::string text;
  std::vector<Node> children;
  std::string origin;  // "file:line", or the flag that set it
  bool blank = false;  // a null that was left empty, and not written as one

  bool is_map() const { return kind == Kind::map; }
  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  /// Adds the child under that key, or replaces the one that is there.
  Node& set(std::string name, Node child);
};

/// `name` stands for the text in messages.
Node parse_yaml(const std::string& text, const std::string& name);
Node load_yaml(const std::filesystem::path& file);

/// Makes the node and all below it seem to come from there.
Node with_origin(Node node, const std::string& origin);

/// Rewrites `key: word` in the map as `key: {main_key: word}`.
void spell_out(Node& map, const std::string& key, const std::string& main_key);

/// `top`, and for the keys that it leaves out, at any depth, `base`.
Node overlay(const Node& base, const Node& top);

}  // namespace elsim::scenario
