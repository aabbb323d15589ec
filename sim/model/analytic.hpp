#pragma once

#include <memory>

#include "sim/model/kernels.hpp"
#include "sim/model/transformer.hpp"

namespace elsim::inline model {

/// Returns a model whose operator times are computed from their FLOPs and memory traffic.
std::shared_ptr<const Model> analytic_model(const Transformer& shape, const Training& training,
                                            const Gpu& gpu, const Efficiency& efficiency);

}  // namespace elsim::inline model
