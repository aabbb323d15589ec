#pragma once

#include <cstdint>

#include "sim/base/units.hpp"

namespace elsim::inline model {

enum class Precision : std::uint8_t { fp32, bf16, fp16, fp8 };

struct BytesPerParam {
  Bytes weights;
  Bytes gradients;
  Bytes master;
  Bytes moments;

  /// What training needs to go on: everything but the gradients.
  Bytes state() const { return weights + master + moments; }
};

struct Optimizer {
  bool orthogonalizes = false;  // Muon's Newton-Schulz iteration
  Bytes offloaded;              // of each parameter's moments, in host memory
  bool zero_copy = false;       // the update reads them over PCIe, without buffers on the GPU
};

/// What a reconfiguration must not change.
struct Training {
  int seq_len = 1;
  int global_batch = 1;  // sequences
  Precision precision = Precision::bf16;
  BytesPerParam bytes_per_param;
  Optimizer optimizer;
  bool flash_attention = true;
  bool overlap_dp = false;
  bool overlap_tp = false;

  std::int64_t tokens_per_step() const { return std::int64_t{seq_len} * global_batch; }
};

}  // namespace elsim::inline model
