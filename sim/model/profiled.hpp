#pragma once

#include <memory>

#include "sim/model/gpu.hpp"
#include "sim/model/model.hpp"
#include "sim/model/profile_tables.hpp"

namespace elsim::inline model {

/// Returns a model with one block for each profiled operator. It follows the rules of Aceso's cost model.
std::shared_ptr<const Model> profiled_model(Profile profile, int seq_len, const Gpu& gpu);

}  // namespace elsim::inline model
