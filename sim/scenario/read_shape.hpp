#pragma once

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {

/// A size in a layout, or the usual one if it is left out.
int size_or(const Value& value, int usual, int most = most_gpus);

/// The pipelines that the section states: as tp, pp and dp, as `stages` or as `pipelines`.
Layout read_shape(const Value& section, const Workload& workload, const ParallelOptions& options);

}  // namespace elsim::scenario
