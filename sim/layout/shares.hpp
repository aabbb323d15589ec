#pragma once

#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

/// Whether the stage runs a tied head away from the embedding, and so holds block 0 as well.
bool borrows_embedding(const Model& model, const Layout& layout, int stage);

/// The blocks whose weights a stage holds. `embeddings` counts the embedding and the head in. The last block
/// of a tied model is only the final norm, and always counts.
std::vector<BlockRange> held_blocks(const Model& model, const Layout& layout, int stage,
                                    bool embeddings = true);
Params held_params(const Model& model, const Layout& layout, int stage, bool embeddings = true);

/// How ZeRO cuts one part of a stage's parameters.
struct Sharding {
  int peers = 1;  // the ranks that run the same parameters: dp x cp, or that over ep for experts
  int group = 1;  // of those, the ones that split them; the other groups hold the same again
  int weights = 1;
  int gradients = 1;
  int master = 1;
  int moments = 1;
};
Sharding sharding_of(const Layout& layout, int stage, Part part);

/// Of some of a stage's parameters, how many one GPU runs, and how many it holds each kind of state for.
struct Shares {
  double run = 0;
  double weights = 0;
  double gradients = 0;
  double master = 0;
  double moments = 0;
};
Shares shares_of(const Layout& layout, int stage, const Params& params);
Shares held_shares(const Model& model, const Layout& layout, int stage, bool embeddings = true);

}  // namespace elsim::inline layout
