// Implements `read_megatron_yaml` (see launch_file.hpp).

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "sim/scenario/import/launch_file.hpp"

namespace elsim::scenario {
namespace {

namespace fs = std::filesystem;

constexpr int most_files = 64;

/// Expands environment variables throughout the node. An unset variable without a default stays as written,
/// and causes an error only if its key is read.
void substitute(Node& node) {
  for (Node& child : node.children) substitute(child);
  // Primus files often leave these keys empty, so that is not an error.
  if (node.key == "overrides" || node.key == "bases" || node.key == "extends") node.blank = false;
  std::string& text = node.text;
  bool changed = false;
  for (std::size_t open = text.find("${"); open != std::string::npos; open = text.find("${", open)) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos) break;
    const std::string inside = text.substr(open + 2, close - open - 2);
    const std::size_t colon = inside.find(':');
    const char* const set = std::getenv(inside.substr(0, colon).c_str());
    // Primus writes a default as `${VAR:4}`, and a shell as `${VAR:-4}`.
    const bool as_in_shell = inside.find(":-") != std::string::npos && node.key.starts_with("--");
    std::string value = colon != std::string::npos ? inside.substr(colon + (as_in_shell ? 2 : 1))
                                                   : text.substr(open, close + 1 - open);
    if (set != nullptr) value = set;
    text.replace(open, close + 1 - open, value);
    open += value.size();
    changed = true;
  }
  if (changed && (text.empty() || text == "null" || text == "None")) node.kind = Node::Kind::null;
}

/// Copies the options of `more` over `options`, normalizing their names. Unlike in `overlay`, a null value
/// clears an earlier setting.
void set_all(Node& options, const Node& more) {
  std::set<std::string> seen;
  for (const Node& entry : more.children) {
    std::string key = entry.key.substr(std::min(entry.key.find_first_not_of('-'), entry.key.size()));
    std::ranges::replace(key, '-', '_');
    if (!seen.insert(key).second) fail_at(entry.origin, "{}: given twice, in two spellings; keep one", key);
    options.set(key, entry);
  }
}

/// Looks for the file `name` next to `beside`, and then in the config folders of any Primus checkout that
/// contains `beside`.
std::optional<fs::path> locate(const fs::path& beside, const std::string& name, const char* kind) {
  std::error_code ignored;
  fs::path folder = fs::absolute(beside).lexically_normal().parent_path();
  if (fs::is_regular_file(folder / name, ignored)) return beside.parent_path() / name;
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    for (const fs::path& root : {folder / "primus/configs", folder / "configs", folder}) {
      fs::path file = root / kind / "megatron" / name;
      if (fs::is_regular_file(file, ignored)) return file;
    }
  }
  return std::nullopt;
}

fs::path locate_model(const fs::path& beside, const Value& name) {
  const std::optional<fs::path> file = locate(beside, name.text(), "models");
  if (!file)
    name.fail("{} is neither beside this file nor in primus/configs/models/megatron above it", name.text());
  return *file;
}

/// Loads a file of options together with its bases. `files` counts all that have been loaded, so that a cycle
/// of bases ends in an error.
Node load_with_bases(const fs::path& file, int& files) {
  if (++files > most_files) fail_at(file, "its bases go round in a circle, or number more than 64");
  Node own = load_yaml(file);
  if (!own.is_map()) fail_at(own.origin, "expected a map of Megatron's options");
  substitute(own);
  Node options{.kind = Node::Kind::map, .origin = own.origin};
  for (const Value& base : first_of(Value(own), {"bases", "extends"}).items())
    set_all(options, load_with_bases(locate_model(file, base), files));
  set_all(options, own);
  return options;
}

Node load_options(const fs::path& file, std::vector<std::string>& notes) {
  int files = 0;
  const Value whole(load_with_bases(file, files));
  if (whole["MODEL_ARGS"]) {
    Node options = whole["MODEL_ARGS"].node();
    options.set("Complete", {.kind = Node::Kind::scalar, .text = "true"});
    return options;
  }
  if (!whole["modules"]) return whole.node();
  const Value trainer = whole["modules"]["pre_trainer"];
  if (!trainer) trainer.fail("missing; expected a Primus pretrain file");
  trainer["framework"].otherwise("megatron").word({"megatron"});

  Node options{.kind = Node::Kind::map, .origin = trainer.node().origin};
  if (trainer["config"]) {
    if (const std::optional<fs::path> config = locate(file, trainer["config"].text(), "modules")) {
      set_all(options, load_with_bases(*config, files));
    } else {
      notes.push_back(
          fmt::format("{} was not found, so Megatron's defaults stand in for it", trainer["config"].text()));
    }
  }
  if (trainer["model"]) set_all(options, load_with_bases(locate_model(file, trainer["model"]), files));
  set_all(options, trainer["overrides"].node());
  return options;
}

}  // namespace

LaunchFile read_megatron_yaml(const fs::path& file) {
  LaunchFile launch;
  launch.options = flatten(load_options(file, launch.notes));
  for (const Node& option : launch.options.children) {
    if (option.text.starts_with('$') || option.text.find("${") != std::string::npos)
      launch.doubts[option.key] = {fmt::format("{}: {} is not set", option.origin, option.text)};
  }
  return launch;
}

}  // namespace elsim::scenario
