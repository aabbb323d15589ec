#pragma once

#include <cstdint>

#include "sim/base/units.hpp"

namespace elsim::inline model {

enum class Precision : std::uint8_t { fp32, bf16, fp16, fp8, mxfp8 };
inline bool is_fp8(Precision precision) {
  return precision == Precision::fp8 || precision == Precision::mxfp8;
}

/// The part of the training loop that is replayed as a CUDA graph, and so needs no launches from the host.
enum class CudaGraphs : std::uint8_t { none, layers, step };

/// How tokens reach their experts.
struct Dispatch {
  bool deepep =
      false;  // Whether a token travels once to each node and GPU, however many of its experts are there.
  bool overlap = false;  // Whether the traffic runs beside another micro-batch's computation.
  bool fp8 = false;      // Whether tokens travel to the experts in fp8. They always return in 16 bits.
  bool balanced = false;
  int nodes_per_token = 0;  // The most nodes that a token is routed to; 0 means no limit.
};

/// The bytes that one parameter takes in each kind of training state.
struct BytesPerParam {
  Bytes weights;
  Bytes gradients;
  Bytes master;
  Bytes moments;
  Bytes sent_gradients;  // The size of a gradient on its way to a holder, which is that of a weight unless
                         // that is fp8.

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
  Dispatch moe;
  CudaGraphs cuda_graphs = CudaGraphs::none;
  bool compile = false;
  bool chunked_loss = false;

  std::int64_t tokens_per_step() const { return std::int64_t{seq_len} * global_batch; }
};

}  // namespace elsim::inline model
