#pragma once

// What the importers share.

#include <filesystem>
#include <string>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// A scenario under construction. Each key remembers the place in the other file that it came from.
class Fragment {
 public:
  explicit Fragment(const std::string& origin) : root_{.kind = Node::Kind::map, .origin = origin} {}

  /// `path` is dotted. A value that is missing sets nothing.
  void copy(const std::string& path, const Value& value);
  void set(const std::string& path, const std::string& yaml);
  void set(const std::string& path, std::int64_t number) { set(path, std::to_string(number)); }
  void flag(const std::string& path, bool value) { set(path, value ? "true" : "false"); }
  const Node& root() const { return root_; }

 private:
  void put(const std::string& path, Node node);

  Node root_;
};

Node load_json(const std::filesystem::path& file);

/// The first of these keys that the map has; missing, under the first name, if it has none.
Value first_of(const Value& map, const Keys& keys);
bool flag_or(const Value& value, bool usual);
int count_or(const Value& value, int usual);

}  // namespace elsim::scenario
