#include "sim/scenario/import/fragment.hpp"

#include <regex>
#include <utility>

#include <fmt/format.h>

namespace elsim::scenario {

void Fragment::put(const std::string& path, Node node) {
  Node* map = &root_;
  std::size_t start = 0;
  for (std::size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', start)) {
    const std::string key = path.substr(start, dot - start);
    Node* inner = map->find(key);
    map = inner != nullptr ? inner : &map->set(key, {.kind = Node::Kind::map, .origin = root_.origin});
    start = dot + 1;
  }
  map->set(path.substr(start), std::move(node));
}

void Fragment::copy(const std::string& path, const Value& value) {
  if (value) put(path, value.node());
}

void Fragment::set(const std::string& path, const std::string& yaml) {
  put(path, with_origin(parse_yaml(yaml, path), root_.origin));
}

Node load_json(const std::filesystem::path& file) {
  // The file is parsed as YAML. JSON escapes a character beyond 16 bits as a surrogate pair, which YAML does
  // not accept, so each pair is first joined into one escape.
  static const std::regex halves(R"(\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2}))");
  const std::string text = read_text(file);
  std::string joined;
  auto rest = text.begin();
  for (std::smatch match; std::regex_search(rest, text.end(), match, halves); rest = match[0].second) {
    const auto bits = [&](int half) { return std::stoul(match[half], nullptr, 16) & 0x3FFU; };
    joined += fmt::format("{}\\U{:08X}", match.prefix().str(), 0x10000 + (bits(1) << 10U) + bits(2));
  }
  return parse_yaml(joined.append(rest, text.end()), file.string());
}

Value first_of(const Value& map, const Keys& keys) {
  for (const std::string& key : keys) {
    if (map[key]) return map[key];
  }
  return map[keys.front()];
}

}  // namespace elsim::scenario
