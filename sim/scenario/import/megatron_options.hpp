#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/scenario/import/fragment.hpp"

namespace elsim::scenario {

/// Loads Megatron's options as one flat map, from either a flat file or a Primus experiment. For Primus it
/// applies the trainer's `config`, then its `model`, then its `overrides`. It follows `bases` and `extends`,
/// fills in `${VAR:default}` from the environment, and turns `--num-layers` into `num_layers`.
Node load_megatron_options(const std::filesystem::path& file, std::vector<std::string>& notes);

/// Sets the scenario's `model` keys from Megatron's options.
void import_megatron_model(const Value& options, Fragment& scenario);

}  // namespace elsim::scenario
