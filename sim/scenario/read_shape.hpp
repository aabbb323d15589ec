#pragma once

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {

/// Reads the part of `layout` that says how the model is cut: tp, pp and dp, `stages` or `pipelines`.
Layout read_shape(const Value& section, const Workload& workload, const ParallelOptions& options);

}  // namespace elsim::scenario
