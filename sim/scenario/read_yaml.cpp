// Implements `parse_yaml` and `load_yaml` (see document.hpp) with yaml-cpp.

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "sim/scenario/document.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_text = 16'000'000;  // Limit on the bytes of text, after aliases are expanded.
constexpr std::size_t most_keys = 10'000;      // Limit on the keys of one map.
constexpr int most_nodes = 500'000;            // Limit on the number of values, after aliases are expanded.

[[noreturn]] void refuse_depth(const std::string& origin) {
  fail_at(origin, "nested more than {} deep", deepest_nesting);
}

[[noreturn]] void refuse_size(const std::string& origin) {
  fail_at(origin, "more than {} values or {} MB, with aliases expanded", most_nodes, most_text / 1'000'000);
}

/// Converts yaml-cpp's tree into Nodes, expanding aliases and merge keys and enforcing the size limits.
class Converter {
 public:
  Converter(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {}

  Node convert(const YAML::Node& yaml, const std::string& origin, int depth) {
    bytes_ += yaml.Scalar().size();
    if (++nodes_ > most_nodes || bytes_ > most_text) refuse_size(origin);
    if (depth > deepest_nesting) refuse_depth(origin);
    Node node{.origin = origin};
    if (yaml.IsScalar()) {
      node.kind = Node::Kind::scalar;
      node.text = yaml.Scalar();
    } else if (yaml.IsSequence()) {
      node.kind = Node::Kind::list;
      for (const YAML::Node& item : yaml)
        node.children.push_back(convert(item, where(item.Mark()), depth + 1));
    } else if (yaml.IsMap()) {
      node.kind = Node::Kind::map;
      fill_map(node, yaml, depth);
    } else {
      node.blank = !says_null(yaml.Mark());
    }
    return node;
  }

  std::string where(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", name_, std::max(mark.line, 0) + 1);
  }

 private:
  /// Returns whether a null value was written out. yaml-cpp parses `null` and an empty value identically, but
  /// gives an empty value the position of the text that follows it.
  bool says_null(const YAML::Mark& mark) const {
    const std::string_view rest = text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n,]}"));
    return word == "null" || word == "~" || word == "Null" || word == "NULL";
  }

  void fill_map(Node& map, const YAML::Node& yaml, int depth) {
    if (yaml.size() > most_keys) fail_at(map.origin, "a map with more than {} keys", most_keys);
    std::set<std::string> seen;
    std::vector<Node> merged;
    for (const auto& entry : yaml) {
      const std::string origin = where(entry.first.Mark());
      if (!entry.first.IsScalar()) fail_at(origin, "a key must be a plain word");
      Node child = convert(entry.second, origin, depth + 1);
      child.key = entry.first.Scalar();
      bytes_ += child.key.size();
      if (!seen.insert(child.key).second) {
        const Node* first = map.find(child.key);
        fail_at(origin, "{}: given twice{}; keep one", child.key,
                first != nullptr ? ", first at " + first->origin : "");
      }
      if (child.key != "<<") {
        map.children.push_back(std::move(child));
      } else {
        merged = child.is_list() ? std::move(child.children) : std::vector{std::move(child)};
      }
    }
    for (Node& source : merged) {
      if (!source.is_map()) fail_at(source.origin, "<<: only maps can be merged");
      for (Node& child : source.children) {
        if (seen.insert(child.key).second) map.children.push_back(std::move(child));
      }
    }
  }

  std::string_view text_;
  std::string name_;
  int nodes_ = 0;
  std::size_t bytes_ = 0;
};

/// Returns a hint about a cause of a syntax error that is easy to miss in an editor, such as a tab, or an
/// empty string if it finds none.
std::string hint_for(const std::string& text, int line_number) {
  std::istringstream stream(text);
  std::string line;
  for (int number = 0; number <= line_number && std::getline(stream, line); ++number) {
    if (line.starts_with('\t'))
      return fmt::format("; line {} is indented with a tab, and YAML takes only spaces", number + 1);
    if (line.find("\xC2\xA0") != std::string::npos)
      return fmt::format("; line {} has a no-break space", number + 1);
    if (line.find("//") != std::string::npos && line.find("//") == line.find_first_not_of(' '))
      return fmt::format("; line {} begins with //, and comments begin with #", number + 1);
  }
  return "";
}

/// Counts values and records the position of a document's first scalar, without building a tree.
struct ValueCounter final : YAML::EventHandler {
  const Converter* converter = nullptr;
  std::optional<YAML::Mark> content;
  int values = 0;

  // Keys are counted too.
  void count(const YAML::Mark& mark) {
    if (++values > most_nodes) refuse_size(converter->where(mark));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                const std::string& /*value*/) override {
    content = content.value_or(mark);
    count(mark);
  }
  void OnDocumentStart(const YAML::Mark& /*mark*/) override { content.reset(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { count(mark); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { count(mark); }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                       YAML::EmitterStyle::value /*style*/) override {
    count(mark);
  }
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    count(mark);
  }
  void OnMapEnd() override {}
};

/// Rejects text that would take too much memory to load, or that has a second document. `YAML::Load` would
/// silently drop a second document, and `YAML::LoadAll` never returns on a stray comma.
void check_before_loading(const std::string& text, const Converter& converter) {
  // Inside brackets yaml-cpp reads ahead to the end, so brackets and commas are counted before it starts.
  if (std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; }) > most_nodes)
    refuse_size(converter.where({}));
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  ValueCounter counter;
  counter.converter = &converter;
  if (parser.HandleNextDocument(counter) && parser.HandleNextDocument(counter) && counter.content) {
    fail_at(converter.where(*counter.content),
            "a second YAML document begins here; check for a stray '---' or a change of indentation");
  }
}

}  // namespace

Node parse_yaml(const std::string& text, const std::string& name) {
  Converter converter(text, name);
  try {
    check_before_loading(text, converter);
    const YAML::Node first = YAML::Load(text);
    return converter.convert(first, converter.where(first.Mark()), 0);
  } catch (const YAML::DeepRecursion& error) {
    refuse_depth(converter.where(error.mark));
  } catch (const YAML::Exception& error) {
    fail_at(converter.where(error.mark), "not valid YAML: {}{}", error.msg, hint_for(text, error.mark.line));
  }
}

Node load_yaml(const std::filesystem::path& file) { return parse_yaml(read_text(file), file.string()); }

}  // namespace elsim::scenario
