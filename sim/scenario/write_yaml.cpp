#include "sim/scenario/write_yaml.hpp"

#include <algorithm>

#include <yaml-cpp/yaml.h>

namespace elsim::scenario {
namespace {

constexpr std::size_t longest_yaml_line = 80;

void emit(YAML::Emitter& out, const Node& node, bool one_line, bool may_join) {
  if (node.kind == Node::Kind::null) {
    out << YAML::Null;
    return;
  }
  if (node.kind == Node::Kind::scalar) {
    out << node.text;
    return;
  }
  const bool of_scalars = !node.is_map() && std::ranges::count(node.children, Node::Kind::scalar,
                                                               &Node::kind) == std::ssize(node.children);
  one_line = one_line || (may_join && (of_scalars || yaml_line(node).size() <= longest_yaml_line));
  out << (one_line ? YAML::Flow : YAML::Block) << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (const Node& child : node.children) {
    if (node.is_map()) out << YAML::Key << child.key << YAML::Value;
    emit(out, child, one_line, true);
  }
  out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
}

std::string emitted(const Node& node, bool one_line) {
  YAML::Emitter out;
  out.SetNullFormat(YAML::LowerNull);
  emit(out, node, one_line, false);
  return out.c_str();
}

}  // namespace

std::string yaml_line(const Node& node) { return emitted(node, true); }

std::string yaml_text(const Node& node) { return emitted(node, false) + "\n"; }

}  // namespace elsim::scenario
