// docs/scenario.schema.json against the reader. The reader is asked what it takes as a user would ask it:
// given nonsense, it lists what would be right.

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

#include <nlohmann/json.hpp>

#include "policies/policies.hpp"
#include "sim/base/input_error.hpp"
#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Keys, as ".cluster.nodes", and words, as ".layout.schedule=gpipe". A list stands for its items.
using Vocabulary = std::set<std::string>;

void add_schema(Vocabulary& all, const nlohmann::json& root, const nlohmann::json& schema,
                const std::string& path) {
  using Json = nlohmann::json;
  if (schema.contains("$ref"))
    add_schema(all, root, root.at(Json::json_pointer(schema["$ref"].get<std::string>().substr(1))), path);
  if (schema.contains("items")) add_schema(all, root, schema["items"], path);
  for (const Json& choice : schema.value("anyOf", Json::array())) add_schema(all, root, choice, path);
  for (const Json& word : schema.value("enum", Json::array())) {
    if (word.is_string()) all.insert(path + '=' + word.get<std::string>());
  }
  for (const auto& [key, inner] : schema.value("properties", Json::object_t())) {
    const std::string name = (path + '.').append(key);
    all.insert(name);
    add_schema(all, root, inner, name);
  }
}

Vocabulary schema_vocabulary() {
  const auto schema = nlohmann::json::parse(read_file(source_file("docs/scenario.schema.json")));
  Vocabulary all;
  add_schema(all, schema, schema, "");
  return all;
}

/// Puts nonsense in each place of the version 1 scenarios in turn.
class Interview {
 public:
  Interview() {
    for (const auto& entry : std::filesystem::directory_iterator(source_file("tests/fixtures/v1"))) {
      if (entry.path().extension() != ".yaml") continue;
      file_ = entry.path();
      document_ = scenario::load_yaml(file_);
      visit(document_, "");
    }
  }

  Vocabulary offered;
  Vocabulary used;

 private:
  void visit(scenario::Node& node, const std::string& path) {
    const std::string nonsense = "qqqqqqqqqq";
    const scenario::Node sound = node;
    if (node.is_map()) {
      node.set(nonsense, scenario::parse_yaml("1", ""));
      listen("unknown key; expected ", path + '.');
    } else if (node.kind == scenario::Node::Kind::scalar) {
      node.text = nonsense;
      listen("unknown value '" + nonsense + "'; expected ", path + '=');
    }
    node = sound;
    for (scenario::Node& child : node.children)
      visit(child, node.is_map() ? *used.insert(path + '.' + child.key).first : path);
  }

  void listen(const std::string& lead, const std::string& prefix) {
    try {
      scenario::read_scenario(document_, file_, policies::policy_registry(), {});
    } catch (const InputError& error) {
      const std::string message = error.what();
      const std::size_t start = message.find(lead);
      if (start == std::string::npos) return;
      std::istringstream words(message.substr(start + lead.size()));
      for (std::string word; words >> word;) {
        if (word != "or") offered.insert(prefix + word.substr(0, word.find(',')));
      }
    }
  }

  std::filesystem::path file_;
  scenario::Node document_;
};

/// Fails with the entries that the others lack.
void check_all_in(const Vocabulary& some, const Vocabulary& others) {
  Vocabulary lacking;
  std::ranges::set_difference(some, others, std::inserter(lacking, lacking.end()));
  CAPTURE(lacking);
  CHECK(lacking.empty());
}

Vocabulary keys_of(Vocabulary all) {
  std::erase_if(all, [](const std::string& entry) { return entry.find('=') != std::string::npos; });
  return all;
}

}  // namespace

TEST_CASE("The schema has the keys and words that the reader takes, and no others", "[schema]") {
  const Interview reader;
  const Vocabulary schema = schema_vocabulary();
  check_all_in(reader.offered, schema);
  check_all_in(schema, reader.offered);

  // A key that no fixture uses could hide a map that the reader was not asked about.
  check_all_in(keys_of(reader.offered), reader.used);
}

TEST_CASE("The manual names every key of a scenario", "[schema]") {
  std::string text;
  for (const char* page : {"scenario", "failures", "policies", "your-files", "studies"})
    text += read_file(source_file(std::string("docs/") + page + ".md"));
  // Only what is set as code counts, between backticks or in a fenced block.
  Vocabulary in_code;
  std::string word;
  bool code = false;
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      word += c;
      continue;
    }
    if (code) in_code.insert(word);
    word.clear();
    code = code != (c == '`');
  }
  Vocabulary keys;
  for (const std::string& key : keys_of(schema_vocabulary())) keys.insert(key.substr(key.rfind('.') + 1));
  check_all_in(keys, in_code);
}

}  // namespace elsim::test
