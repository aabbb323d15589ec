#pragma once

#include "sim/model/transformer.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Returns the keys under `model` that give its dimensions.
std::vector<Key> transformer_keys();
Transformer read_transformer(const Value& section);

}  // namespace elsim::scenario
