#pragma once

#include <cstdint>

#include "sim/base/units.hpp"

namespace elsim::inline model {

enum class Precision : std::uint8_t { fp32, bf16, fp16, fp8 };

/// The bytes that one parameter takes in each kind of training state.
struct BytesPerParam {
  Bytes weights;
  Bytes gradients;
  Bytes master;
  Bytes moments;

  /// Returns the bytes that are needed to resume training: everything but the gradients.
  Bytes state() const { return weights + master + moments; }
};

struct Optimizer {
  bool orthogonalizes = false;  // Whether the update runs Muon's Newton-Schulz iteration.
  Bytes offloaded;              // Bytes of each parameter's moments that are kept in host memory.
  bool zero_copy = false;       // Whether the update reads offloaded moments over PCIe, without GPU buffers.
};

/// The training settings that a reconfiguration must not change.
struct Training {
  int seq_len = 1;
  int global_batch = 1;  // Number of sequences in one step.
  Precision precision = Precision::bf16;
  BytesPerParam bytes_per_param;
  Optimizer optimizer;
  bool flash_attention = true;
  bool overlap_dp = false;
  bool overlap_tp = false;

  std::int64_t tokens_per_step() const { return std::int64_t{seq_len} * global_batch; }
};

}  // namespace elsim::inline model
