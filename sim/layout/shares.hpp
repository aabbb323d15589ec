#pragma once

// How many parameters a stage holds, and how tp, ep and ZeRO divide them among its GPUs.

#include <numeric>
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

/// Which piece of one part of the parameters each GPU of a stage runs. The GPUs are counted replica by
/// replica, and within a replica with the tp rank varying fastest.
struct PartGrid {
  int tp = 1;
  int ep = 1;
  int stride = 1;  // The distance between two neighbours of an ep group.

  int pieces() const { return ep * tp; }
  int ep_rank(int gpu) const { return gpu / stride % ep; }
  int piece(int gpu) const { return ep_rank(gpu) * tp + gpu % tp; }
  /// Returns the GPU's number among those that run the same piece.
  int peer(int gpu) const { return gpu / (stride * ep) * (stride / tp) + gpu % stride / tp; }
  /// Returns the fewest consecutive replicas of `width` GPUs each that hold whole ep groups.
  int replicas_together(int width) const { return std::lcm(stride * ep, width) / width; }
};
/// Without `etp`, an ep group takes one GPU from each of `ep` replicas if there are enough of them. Otherwise
/// it folds over the cp and tp ranks too, as in Megatron.
PartGrid expert_grid(int tp, int cp, int dp, ExpertSizes sizes);
PartGrid grid_of(const Layout& layout, int stage, Part part);

/// How ZeRO shards one part of a stage's parameters. The last four fields give the number of shards of each
/// kind of state.
struct Sharding {
  int peers = 1;  // Ranks that run the same parameters: dp x cp for the dense part.
  int group = 1;  // Peers in one shard group. Each group holds a full set of shards.
  int weights = 1;
  int gradients = 1;
  int master = 1;
  int moments = 1;
};
Sharding sharding_of(const Layout& layout, int stage, Part part);

/// Whether the stage gathers its weights and reduces its gradients only once in a step, whatever the ZeRO
/// stage.
inline bool keeps_stage_whole(const Model& model, const Layout& layout, int stage) {
  return !model.shards_between_microbatches() && layout.position(stage).length > 1;
}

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
    return per.weights * weights + per.sent_gradients * gradients + per.master * master +
           per.moments * moments;
  }
};
Shares shares_of(const Layout& layout, int stage, const Params& params);
Shares held_shares(const Model& model, const Layout& layout, int stage, bool embeddings = true);

}  // namespace elsim::inline layout
