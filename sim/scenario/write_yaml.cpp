// Implements `yaml_line` and `yaml_text` (see document.hpp) with yaml-cpp.

#include <algorithm>

#include <yaml-cpp/yaml.h>

#include "sim/scenario/document.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t longest_yaml_line = 80;

YAML::Emitter& emit(YAML::Emitter& out, const Node& node, bool one_line, bool may_join) {
  if (node.kind == Node::Kind::null) return out << YAML::Null;
  if (node.is_scalar()) return out << node.text;
  const bool of_scalars = node.is_list() && std::ranges::all_of(node.children, &Node::is_scalar);
  one_line = one_line || (may_join && (of_scalars || yaml_line(node).size() <= longest_yaml_line));
  out << (one_line ? YAML::Flow : YAML::Block) << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (const Node& child : node.children) {
    if (node.is_map()) out << YAML::Key << child.key << YAML::Value;
    emit(out, child, one_line, true);
  }
  return out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
}

std::string emitted(const Node& node, bool one_line) {
  YAML::Emitter out;
  out.SetNullFormat(YAML::LowerNull);
  return emit(out, node, one_line, false).c_str();
}

}  // namespace

std::string yaml_line(const Node& node) { return emitted(node, true); }

std::string yaml_text(const Node& node) { return emitted(node, false) + "\n"; }

}  // namespace elsim::scenario
