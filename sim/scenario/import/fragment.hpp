#pragma once

// Helpers that all importers share.

#include <filesystem>
#include <string>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// A partial scenario that an importer builds. Each key remembers where in the imported file it came from,
/// for error messages.
class Fragment {
 public:
  explicit Fragment(const std::string& origin) : root_{.kind = Node::Kind::map, .origin = origin} {}

  /// Copies the value to a dotted path such as "model.layers". A missing value sets nothing.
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

/// Returns the value of the first of `keys` that the map has. If it has none, the result is a missing value
/// named after the first key.
Value first_of(const Value& map, const Keys& keys);
inline bool flag_or(const Value& value, bool usual) { return value ? value.boolean() : usual; }
inline bool is_on(const Value& value) { return flag_or(value, false); }
inline int count_or(const Value& value, int usual) { return value ? value.count(0, 1 << 30) : usual; }

}  // namespace elsim::scenario
