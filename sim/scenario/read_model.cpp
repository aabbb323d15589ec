#include <algorithm>
#include <string>

#include "sim/model/analytic.hpp"
#include "sim/model/stated.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/presets.hpp"
#include "sim/scenario/read_transformer.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

StatedLayer read_stated_layer(const Value& section) {
  return {section["forward"].time(Zero::refused), section["backward"].time(),
          section["params"].number(0, 1e13), section["output"].bytes(Zero::allowed)};
}

/// For a model whose costs all come from `key`, refuses any other key but `layers`.
void refuse_beside(const Value& section, const std::string& key) {
  for (const Node& entry : section.node().children) {
    if (entry.key != "layers" && entry.key != key)
      section[entry.key].fail("has no effect beside {}; keep one of the two", key);
  }
}

}  // namespace

Key model_key() {
  const Format per_layer{{"forward", Format::time, required, "The time of a forward pass."},
                         {"backward", Format::time, required, "The time of a backward pass."},
                         {"params", Format::number, required, "The parameters of a layer."},
                         {"output", Format::size, required,
                          "The output of a layer, which it keeps for each sequence in flight."}};
  const Format profile{
      {"dir", Format::text, required, "The folder that holds the profile."},
      {"name", Format::text, required, "The model's name in the profile's file names."},
      {"reserve", words(Keys{"max", "min"}), "max",
       "`max` reserves the sum of the largest forward and backward reserves, and `min` only the "
       "larger of the two.",
       Affects::inherited, true}};
  Format model{
      {"like", preset_names(Presets::models), unset, "The preset that the other keys change."},
      {"per_layer", per_layer, unset,
       "Your own figures for one sequence at tp 1, in place of the dimensions. Nothing is added to them: no "
       "embedding, update time or reserved memory."},
      {"profile", profile, unset,
       "[Aceso's measurements](your-files.md#aceso) of each operator, in place of the dimensions."},
      {"hf_config", Format::text, unset,
       "A Hugging Face `config.json` to [read the model from](your-files.md)."},
      {"megatron_config", Format::text, unset,
       "A file with Megatron's options to [read the job from](your-files.md)."}};
  std::ranges::copy(transformer_keys(), std::inserter(model.keys, model.keys.begin() + 1));
  return {"model", either(preset_names(Presets::models), model), required,
          "The [model](#model), as a preset or a map."};
}

std::shared_ptr<const Model> read_model(const Value& given, const Workload& workload,
                                        const Calibration& calibration, std::vector<std::string>& notes) {
  if (!given) given.fail("missing; expected a preset such as llama-2-7b, or a map of dimensions");
  const Value section = with_preset(Presets::models, given);

  const Training& training = workload.training;
  const Gpu& gpu = workload.cluster.gpu;
  if (section["per_layer"]) {
    refuse_beside(section, "per_layer");
    const int layers = section["layers"].count(most_layers);
    return stated_model(layers, read_stated_layer(section["per_layer"]), training.seq_len, gpu);
  }
  if (section["profile"]) {
    refuse_beside(section, "profile");
    return profiled_model(read_aceso_profile(section, workload), training.seq_len, gpu);
  }
  std::ranges::copy(calibration.notes(training), std::back_inserter(notes));
  // The resolved scenario keeps only the name of a plain preset, and not its dimensions.
  const bool named = !given.node().is_map();
  if (named) given.text();
  return analytic_model(read_transformer(named ? section.unrecorded() : section), training, gpu,
                        calibration.efficiency(training));
}

}  // namespace elsim::scenario
