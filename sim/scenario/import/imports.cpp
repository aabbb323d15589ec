#include "sim/scenario/import/imports.hpp"

#include <optional>

#include "sim/base/input_error.hpp"
#include "sim/scenario/import/launch_file.hpp"

namespace elsim::scenario {
namespace {

namespace fs = std::filesystem;

/// Removes the key from its section, and returns the path of the file that it names.
std::optional<fs::path> take_path(Node& scenario, const char* section, const char* key,
                                  const fs::path& folder) {
  Node* map = scenario.find(section);
  if (map == nullptr || map->find(key) == nullptr) return std::nullopt;
  const Value value = Value(scenario)[section][key];
  std::erase_if(map->children, [&](const Node& child) { return child.key == key; });
  if (!value) return std::nullopt;
  fs::path file = folder / value.text();
  std::error_code ignored;
  if (!fs::exists(file, ignored)) value.fail("there is no file " + file.string());
  return file;
}

Fragment import_megatron(const fs::path& file, std::vector<std::string>& notes) {
  const LaunchFile launch = load_launch_file(file);
  if (launch.format != FileFormat::megatron) {
    fail_at(file, "is for {}, not for Megatron; 'elsim import' turns it into a scenario",
            format_table(launch.format).find("name")->text);
  }
  const Translation options = translate(launch);
  for (const Keys& some : {launch.notes, options.notes()}) {
    for (const std::string& note : some)
      notes.push_back(fmt::format("{}: {}", file.filename().string(), note));
  }
  return options.keys();
}

}  // namespace

void expand_imports(Node& scenario, const fs::path& folder, std::vector<std::string>& notes) {
  Value(scenario).refuse_blanks();
  if (const auto file = take_path(scenario, "failures", "trace", folder)) {
    Node& failures = *scenario.find("failures");
    const std::string path = fs::absolute(*file).lexically_normal();
    failures.set("trace", {.kind = Node::Kind::scalar, .text = path, .origin = failures.origin});
  }
  if (const Node* named = scenario.find("calibration"); named != nullptr && named->is_scalar()) {
    const fs::path file = folder / named->text;
    if (std::error_code ignored; !fs::exists(file, ignored))
      Value(scenario)["calibration"].fail("there is no file " + file.string());
    // The file is what `elsim calibrate` prints, with or without its first line.
    const Node block = load_yaml(file);
    if (!block.is_map()) fail_at(file, "expected the calibration that 'elsim calibrate' prints");
    scenario.set("calibration", block.find("calibration") != nullptr ? *block.find("calibration") : block);
  }
  if (const auto file = take_path(scenario, "model", "hf_config", folder))
    scenario = overlay(import_hugging_face(*file, notes).root(), scenario);
  if (const auto file = take_path(scenario, "model", "megatron_config", folder)) {
    scenario = overlay(import_megatron(*file, notes).root(), scenario);
    if (const Value vocab = Value(scenario)["model"]["vocab"]; !vocab) {
      vocab.fail(
          "{} leaves the vocabulary to its tokenizer; give its size beside megatron_config, as in vocab: "
          "128256",
          file->filename().string());
    }
  }
  if (const auto file = take_path(scenario, "layout", "aceso_config", folder))
    scenario = overlay(import_aceso_layout(*file).root(), scenario);
  Node* model = scenario.find("model");
  Node* profile = model != nullptr ? model->find("profile") : nullptr;
  Node* dir = profile != nullptr ? profile->find("dir") : nullptr;
  if (dir == nullptr || !dir->is_scalar()) return;
  if (!Value(scenario)["training"]["seq_len"]) {
    notes.emplace_back(
        "a profile does not state its sequence length, so tokens and MFU assume the default; give "
        "training.seq_len");
  }
  if (const Node* name = profile->find("name"); name != nullptr && name->text.starts_with("resnet")) {
    Fragment precision(name->origin);
    precision.set("training.precision", "fp32");
    scenario = overlay(precision.root(), scenario);
    dir = scenario.find("model")->find("profile")->find("dir");
  }
  dir->text = fs::absolute(folder / dir->text).lexically_normal();
  const Node* cluster = scenario.find("cluster");
  if (cluster == nullptr) return;
  const Fragment links = import_aceso_links(dir->text, *cluster);
  expand_shorthand(scenario, "cluster", "like");
  scenario = overlay(links.root(), scenario);
}

}  // namespace elsim::scenario
