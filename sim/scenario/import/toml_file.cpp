// Implements `parse_toml` (see launch_file.hpp) with toml++.

#include <toml++/toml.h>

#include "sim/scenario/import/launch_file.hpp"

namespace elsim::scenario {
namespace {

Node from_toml(const toml::node& value, const std::string& name, int depth) {
  Node node{.kind = Node::Kind::scalar,
            .origin = fmt::format("{}:{}", name, std::max(value.source().begin.line, 1U))};
  if (depth > deepest_nesting) fail_at(node.origin, "nested more than {} deep", deepest_nesting);
  if (const toml::table* table = value.as_table()) {
    node.kind = Node::Kind::map;
    for (const auto& [key, child] : *table)
      node.children.emplace_back(from_toml(child, name, depth + 1)).key = key.str();
  } else if (const toml::array* array = value.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& child : *array) node.children.push_back(from_toml(child, name, depth + 1));
  } else if (value.is_boolean()) {
    node.text = value.value_or(false) ? "true" : "false";
  } else {
    node.text = value.is_number() ? fmt::format("{}", value.value_or(0.0)) : value.value_or(std::string());
  }
  return node;
}

}  // namespace

Node parse_toml(const std::string& text, const std::string& name) try {
  // toml++ recurses once for each dot of a key, with no limit.
  constexpr std::ptrdiff_t most_dots = 5000;
  if (std::ranges::count(text, '.') > most_dots)
    fail_at(name, "more than {} dots, which no launch file has", most_dots);
  return from_toml(toml::parse(text), name, 0);
} catch (const toml::parse_error& error) {
  fail_at(fmt::format("{}:{}", name, error.source().begin.line), "not valid TOML: {}", error.description());
}

}  // namespace elsim::scenario
