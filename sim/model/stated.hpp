#pragma once

#include <memory>

#include "sim/model/gpu.hpp"
#include "sim/model/model.hpp"

namespace elsim::inline model {

/// The user's own figures for one layer, for one sequence at tp 1.
struct StatedLayer {
  Seconds forward;
  Seconds backward;
  double params = 0;
  Bytes output;
};

/// A model of such layers and nothing else: no embedding, no update time, no reserved memory.
std::shared_ptr<const Model> stated_model(int layers, const StatedLayer& layer, int seq_len, const Gpu& gpu);

}  // namespace elsim::inline model
