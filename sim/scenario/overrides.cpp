#include "sim/scenario/overrides.hpp"

#include <algorithm>
#include <vector>

#include "sim/base/input_error.hpp"
#include "sim/scenario/read_policies.hpp"

namespace elsim::scenario {
namespace {

/// Returns the list item that the path begins with, and removes that part from the path. An item's name may
/// itself contain dots, so the longest match wins.
Node& list_item(Node& list, std::string& path, const Override& change) {
  std::vector<std::string> names;
  Node* found = nullptr;
  std::size_t length = 0;
  for (Node& item : list.children) {
    const Node* name = item.find("name");
    names.push_back(name != nullptr ? name->text : std::to_string(names.size()));
    for (const std::string& address : {names.back(), std::to_string(names.size() - 1)}) {
      if (address.size() > length && (path + ".").starts_with(address + ".")) {
        found = &item;
        length = address.size();
      }
    }
  }
  if (found == nullptr) {
    const std::string wanted = path.substr(0, path.find('.'));
    fail_at(change.origin, "{} has no item '{}'; {}", list.key, wanted,
            names.empty() ? "it is empty" : suggestion(wanted, names));
  }
  path.erase(0, length + 1);
  return *found;
}

Node& map_entry(Node& map, std::string& path, const Override& change) {
  if (map.is_scalar())
    fail_at(change.origin, "{} is '{}', which has no keys; set it as a whole", map.key, map.text);
  map.kind = Node::Kind::map;
  const std::string key = path.substr(0, path.find('.'));
  path.erase(0, key.size() + 1);
  Node* entry = map.find(key);
  return entry != nullptr ? *entry : map.set(key, {.origin = change.origin});
}

Node parse_value(const Override& change) try {
  const std::string text = change.assignment.substr(change.assignment.find('=') + 1);
  return with_origin(parse_yaml(text, "its value"), change.origin);
} catch (const InputError& error) {
  fail_at(change.origin, "{}", error.what());
}

void assign(Node& target, std::string path, const Override& change) {
  if (path.empty()) {
    Node value = parse_value(change);
    value.key = target.key;
    target = std::move(value);
  } else if (target.is_list() && path.starts_with("*.")) {
    for (Node& item : target.children) assign(item, path.substr(2), change);
  } else {
    Node& next = target.is_list() ? list_item(target, path, change) : map_entry(target, path, change);
    assign(next, path, change);
  }
}

}  // namespace

void apply(const Override& change, Node& scenario) {
  const std::size_t equals = change.assignment.find('=');
  if (equals == std::string::npos || equals == 0)
    fail_at(change.origin, "expected KEY=VALUE, such as cluster.spares=1");
  const std::string path = change.key();
  if (std::ranges::count(path, '.') >= deepest_nesting)
    fail_at(excerpt(change.origin), "nested more than {} deep", deepest_nesting);
  if (path.starts_with("policies.")) {
    const Node* listed = scenario.find("policies");
    scenario.set("policies", expand_policies(listed != nullptr ? *listed : Node{.origin = change.origin}));
  }
  for (const std::string section : {"model", "cluster", "failures"}) {
    if (path.starts_with(section + ".")) expand_shorthand(scenario, section, "like");
  }
  Node* training = scenario.find("training");
  if (training != nullptr && path.starts_with("training.optimizer."))
    expand_shorthand(*training, "optimizer", "kind");
  assign(scenario, path, change);
}

}  // namespace elsim::scenario
