// Prints what follows from the declarations of scenario keys and result figures. Without an argument it
// prints the JSON schema. Given a page of the manual, it prints the page with the table after each marker
// renewed:
//
//   <!-- generated: keys PATH OTHER... -->   the keys below PATH, without those below the keys named OTHER
//   <!-- generated: words PATH -->           the words that the key at PATH takes
//   <!-- generated: figures -->              the figures of a run
//
// PATH is a dotted key, or a lone dot for the top level. scripts/generate runs this tool.

#include <fstream>
#include <iostream>
#include <set>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/json.hpp"
#include "analysis/study/figures.hpp"

namespace elsim::generate {
namespace {

using output::Json;
using scenario::Format;
using scenario::Key;
using scenario::Keys;

// The schemas of the scalars, in the order of Format::Scalar. A null stands for the default.
constexpr const char* scalar_schemas = R"json([false, true,
  {"type": ["string", "number", "null"]},
  {"enum": [true, false, "yes", "no", "on", "off", 0, 1, null]},
  {"type": ["integer", "string", "null"], "pattern": "^[+.0-9]", "minimum": 0},
  {"type": ["number", "string", "null"], "pattern": "^[+.0-9]", "minimum": 0},
  {"type": ["string", "null"], "pattern": "^[+.0-9].*[A-Za-z]", "examples": ["30s", "5min", "2h", "3d"]},
  {"type": ["string", "null"], "pattern": "^[+.0-9].*[A-Za-z]", "examples": ["80GB", "80GiB"]},
  {"type": ["string", "null"], "pattern": "^[+.0-9].*[A-Za-z]", "examples": ["50GB/s", "400Gbps"]},
  {"enum": [null]}])json";

/// A section that is left out has the defaults of its keys, and so shows none of its own.
std::string default_of(const Key& key) {
  const bool is_section = !key.format.keys.empty() && !key.format.is_list;
  return is_section && key.fallback.described == scenario::unset.described ? "" : key.fallback.described;
}

Json schema_of(const Format& format, bool takes_ranges = false) {
  Json item = Json::parse(scalar_schemas)[format.scalar];
  if (takes_ranges && (format.scalar == Format::time || format.scalar == Format::number))
    item = {{"anyOf", {item, {{"$ref", "#/definitions/range"}}}}};
  for (const auto& word : format.words) item["enum"].push_back(word.first);
  if (!format.keys.empty()) {
    Json map{{"type", {"object", "null"}}, {"additionalProperties", false}};
    for (const Key& key : format.keys) {
      Json& property = map["properties"][key.name] =
          schema_of(key.format, takes_ranges || key.name == "failures" || key.name == "recovery");
      if (property.is_boolean()) property = Json::object();
      if (key.fallback.described == scenario::off.described)
        property = {{"anyOf", {property, {{"const", "none"}}}}};
      property["description"] =
          key.meaning + (default_of(key).empty() ? "" : " Default: " + default_of(key) + ".");
    }
    item = format.scalar == Format::none ? map : Json{{"anyOf", {item, map}}};
  }
  return format.is_list ? Json{{"anyOf", {{{"type", "array"}, {"items", item}}, item}}} : item;
}

std::string schema() {
  Json root{{"$schema", "http://json-schema.org/draft-07/schema#"},
            {"$comment", "scripts/generate writes this file."},
            {"title", fmt::format("An elsim scenario, version {}", scenario::format_version)},
            {"required", {"model", "cluster"}}};
  root["definitions"]["range"] =
      Json::parse(R"({"type": "object", "required": ["between"], "additionalProperties": false,
      "properties": {"between": {"type": "array", "minItems": 2, "maxItems": 2}}})");
  root.update(schema_of(scenario::scenario_key().format));
  return root.dump(1) + '\n';
}

const Format& format_at(const std::string& path) {
  const Format* format = &scenario::scenario_key().format;
  Keys names;
  for (const std::string& name : boost::split(names, path, boost::is_any_of("."))) {
    if (name.empty()) continue;
    if (format->find(name) == nullptr) throw std::runtime_error("no key is declared as " + path);
    format = &format->find(name)->format;
  }
  return *format;
}

/// Adds a row for each key, and for the keys below it. A key that has the same meaning as one in an earlier
/// row is only named in its parent's row.
void add_key_rows(std::string& table, const Format& format, const std::string& prefix, const Keys& others,
                  std::set<std::string>& explained) {
  for (const Key& key : format.keys) {
    if (!explained.insert(key.name + key.meaning).second) continue;
    const bool descends = std::ranges::count(others, key.name) == 0;
    const Keys words = scenario::words_of(key.format.words);
    Keys repeated;
    for (const Key& below : key.format.keys) {
      if (descends && explained.contains(below.name + below.meaning)) repeated.push_back(below.name);
    }
    table += fmt::format("| `{}{}` | {} | {}", prefix, key.name, default_of(key), key.meaning);
    constexpr std::size_t most_words = 8;  // a longer list is one of presets, which `elsim list` shows
    if (descends && !words.empty() && words.size() <= most_words)
      table += fmt::format(" Values: `{}`.", fmt::join(words, "`, `"));
    if (!repeated.empty()) table += fmt::format(" It takes `{}` as above.", fmt::join(repeated, "`, `"));
    table += " |\n";
    if (descends) add_key_rows(table, key.format, prefix + key.name + '.', others, explained);
  }
}

std::string table_for(const Keys& request) {
  std::string table = "| Key | Meaning |\n|---|---|\n";
  if (request.at(0) == "keys") {
    table = "| Key | Default | Meaning |\n|---|---|---|\n";
    std::set<std::string> explained;
    add_key_rows(table, format_at(request.at(1)), "", {request.begin() + 2, request.end()}, explained);
  } else if (request.at(0) == "words") {
    table = "| Value | Meaning |\n|---|---|\n";
    for (const auto& [word, meaning] : format_at(request.at(1)).words)
      table += fmt::format("| `{}` | {} |\n", word, meaning);
  } else {
    for (const study::Figure& figure : study::figures()) {
      table += fmt::format("| `{}`{} | {} |\n", figure.name,
                           figure.has_interval ? ", `" + figure.name + "_ci95`" : "", figure.meaning);
    }
  }
  return table;
}

std::string page(const char* file) {
  const std::string open = "<!-- generated: ";
  std::ifstream stream(file);
  std::string text;
  bool in_old_table = false;
  for (std::string line; std::getline(stream, line);) {
    in_old_table &= line.starts_with('|');
    if (!in_old_table) text += line + '\n';
    if (!line.starts_with(open)) continue;
    Keys request;
    text += table_for(
        boost::split(request, line.substr(open.size(), line.find(" -->") - open.size()), boost::is_space()));
    in_old_table = true;
  }
  return text;
}

}  // namespace
}  // namespace elsim::generate

int main(int argc, char** argv) try {
  std::cout << (argc > 1 ? elsim::generate::page(argv[1]) : elsim::generate::schema());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
