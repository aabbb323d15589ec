#pragma once

// How many parameters a stage holds, and how tp, ep and ZeRO divide them among its GPUs.

#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

/// Whether the stage runs a tied head on a different stage than the embedding, and therefore also holds the
/// embedding's weights (block 0).
bool borrows_embedding(const Model& model, const Layout& layout, int stage);

/// Returns the blocks whose weights a stage holds. The embedding and the head are included only if
/// `embeddings` is true. The last block of a tied model holds only the final norm, and is always included.
std::vector<BlockRange> held_blocks(const Model& model, const Layout& layout, int stage,
                                    bool embeddings = true);
Params held_params(const Model& model, const Layout& layout, int stage, bool embeddings = true);

/// Returns the parameters of some of a stage's blocks, counted as often as the GPUs of one worker hold them.
Params resident_params(const Model& model, const Stage& stage, BlockRange blocks);

/// How ZeRO shards one part of a stage's parameters. The last four fields give the number of shards of each
/// kind of state.
struct Sharding {
  int peers = 1;  // Ranks that run the same parameters: dp x cp, divided by ep for experts.
  int group = 1;  // Peers in one shard group. Each group holds a full set of shards.
  int weights = 1;
  int gradients = 1;
  int master = 1;
  int moments = 1;
};
Sharding sharding_of(const Layout& layout, int stage, Part part);

/// One GPU's share of some of a stage's parameters: how many it computes with (`run`), and for how many it
/// holds each kind of state.
struct Shares {
  double run = 0;
  double weights = 0;
  double gradients = 0;
  double master = 0;
  double moments = 0;

  /// Returns the GPU memory of a holder that repeats its source's passes. Its gradients are as wide as
  /// weights.
  Bytes replica_bytes(const BytesPerParam& per) const {
    return per.weights * (weights + gradients) + per.master * master + per.moments * moments;
  }
};
Shares shares_of(const Layout& layout, int stage, const Params& params);
Shares held_shares(const Model& model, const Layout& layout, int stage, bool embeddings = true);

}  // namespace elsim::inline layout
