#include "sim/scenario/document.hpp"

#include <algorithm>

namespace elsim::scenario {

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Node::key);
  return is_map() && found != children.end() ? &*found : nullptr;
}

Node& Node::set(std::string name, Node child) {
  Node* slot = find(name);
  if (slot == nullptr) slot = &children.emplace_back();
  child.key = std::move(name);
  return *slot = std::move(child);
}

void expand_shorthand(Node& map, const std::string& key, const std::string& main_key) {
  const Node* word = map.find(key);
  if (word == nullptr || !word->is_scalar()) return;
  Node section{.kind = Node::Kind::map, .origin = word->origin};
  section.set(main_key, *word);
  map.set(key, section);
}

Node with_origin(Node node, const std::string& origin) {
  node.origin = origin;
  for (Node& child : node.children) child = with_origin(std::move(child), origin);
  return node;
}

Node overlay(const Node& base, const Node& top) {
  if (top.kind == Node::Kind::null) return base;
  if (!base.is_map() || !top.is_map()) return top;
  Node result = top;
  for (const Node& child : base.children) {
    const Node* above = top.find(child.key);
    result.set(child.key, above != nullptr ? overlay(child, *above) : child);
  }
  return result;
}

}  // namespace elsim::scenario
