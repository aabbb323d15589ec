// Converts a Hugging Face config.json into the `model` keys of a scenario.

#include <boost/algorithm/string/case_conv.hpp>

#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/import/translation.hpp"

namespace elsim::scenario {
namespace {

/// Returns the options of the language model, which a config for images or sound has in a section of its own.
Node text_options(const Value& whole) {
  const Value section = first_of(whole, {"text_config", "language_config", "llm_config"});
  Node options = flatten((section ? section : whole).node());
  for (const char* key : {"model_type", "tie_word_embeddings"}) {
    if (options.find(key) == nullptr && whole[key]) options.set(key, whole[key].node());
  }
  if (section) options.set("Nested", {.kind = Node::Kind::scalar, .text = "true"});
  return options;
}

}  // namespace

Fragment import_hugging_face(const std::filesystem::path& file, std::vector<std::string>& notes) {
  Node options =
      text_options(Value(load_json(std::filesystem::is_directory(file) ? file / "config.json" : file)));
  const std::string type = boost::to_lower_copy(Value(options)["model_type"].otherwise("unnamed").text());
  const Node* const family = format_table(FileFormat::hugging_face).find("families")->find(type);
  const Translation config(FileFormat::hugging_face, std::move(options),
                           family != nullptr ? *family : parse_yaml("Unknown: true", file));
  for (const Value& option : config.unread()) {
    // A known family's code ignores keys that it does not have, so only one that sounds like a dimension
    // counts.
    if (family != nullptr && !config.matches("dimensions", option.name())) continue;
    option.fail(
        "elsim does not know this key{}, and it may change the model's size. If it does not, delete it from "
        "a copy of the file; otherwise give the dimensions under `model`",
        family != nullptr ? "" : fmt::format(" or the architecture {}", excerpt(type)));
  }
  Fragment model = config.keys();
  if (family == nullptr) {
    notes.push_back(fmt::format(
        "{}: the architecture '{}' is unknown, so it is read from its common keys, with a {} MLP; "
        "check the parameter count",
        file.filename().string(), type, is_true(config["Gated"].node()) ? "gated" : "plain"));
  }
  return model;
}

}  // namespace elsim::scenario
