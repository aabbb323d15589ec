#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/scenario/import/fragment.hpp"

namespace elsim::scenario {

/// Megatron's options as one flat map, from a flat file or from a Primus experiment: its trainer's `config`,
/// then its `model`, then its `overrides`. `bases` and `extends` are followed, `${VAR:default}` is filled in
/// from the environment, and `--num-layers` becomes `num_layers`.
Node load_megatron_options(const std::filesystem::path& file, std::vector<std::string>& notes);

/// Fills `model` from them.
void import_megatron_model(const Value& options, Fragment& scenario);

}  // namespace elsim::scenario
