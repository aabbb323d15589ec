#pragma once

#include <memory>

#include "sim/model/gpu.hpp"
#include "sim/model/model.hpp"

namespace elsim::inline model {

/// The figures that the user states for one layer (`per_layer` in a scenario), for one sequence at tp 1.
struct StatedLayer {
  Seconds forward;
  Seconds backward;
  double params = 0;
  Bytes output;
};

/// Returns a model of `layers` identical layers. It has no embedding, no update time and no reserved memory.
std::shared_ptr<const Model> stated_model(int layers, const StatedLayer& layer, int seq_len, const Gpu& gpu);

}  // namespace elsim::inline model
