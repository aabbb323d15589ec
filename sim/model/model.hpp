#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.hpp"

namespace elsim::inline model {

/// Blocks [first, end) of a model. A block is the least that a stage can hold: the embedding, a layer or the
/// head, or one operator of a profile.
struct BlockRange {
  int first = 0;
  int end = 0;

  friend auto operator<=>(const BlockRange&, const BlockRange&) = default;
};

/// Expert parallelism cuts the routed experts, and leaves the rest whole.
enum class Part : std::uint8_t { dense, experts };
inline constexpr std::array parts{Part::dense, Part::experts};

struct Params {
  double dense = 0;
  double experts = 0;

  Params& operator+=(const Params& other) {
    dense += other.dense;
    experts += other.experts;
    return *this;
  }
  double total() const { return dense + experts; }
  double of(Part part) const { return part == Part::dense ? dense : experts; }
};

enum class Recompute : std::uint8_t { none, selective, full };

/// How one micro-batch meets a block.
struct PassShape {
  int sequences = 1;
  int tp = 1;
  Recompute recompute = Recompute::none;
  bool sequence_parallel = true;
  int cp = 1;
  int ep = 1;
  int gpus = 1;                  // of the whole job
  std::vector<bool> recomputed;  // by block; where given, it stands in for `recompute`

  friend auto operator<=>(const PassShape&, const PassShape&) = default;
};

/// A forward or backward pass through one block, on one GPU.
struct PassCost {
  Seconds compute;
  Seconds matmul;                 // the part of `compute` that can hide tp traffic
  Seconds attention;              // the part that can hide cp traffic
  Seconds weight_gradient;        // the part that the stage before does not wait for
  int all_reduces = 0;            // over the tp group, of one activation each
  double hidden_all_reduces = 0;  // of those, how many run beside computation even without overlap
  Bytes cp_bytes;                 // that it hands to the next cp rank, in each round of their ring
  int all_to_alls = 0;            // over the ep group
  Bytes ep_bytes;                 // that it routes in all of them, to itself too
};

struct BlockCost {
  PassCost forward;
  PassCost backward;  // recomputation included
  Bytes kept;         // from forward to backward, for each micro-batch in flight
  Bytes working;      // on top of that, while the block runs
};

/// The activations of some blocks that run as one stage.
struct Footprint {
  Bytes kept;       // for each micro-batch in flight
  Bytes once;       // more activations, however many are in flight
  Bytes workspace;  // counted as reserved
};

/// What one GPU holds, for working out what else it needs.
struct Occupancy {
  double params = 0;
  double updated_params = 0;
  Bytes weights;
  Bytes gathered;  // ZeRO 3's weights in use
  Bytes activations;
  Bytes workspace;
};

/// A part of the model, for people. Figures are for one of `count`.
struct Module {
  std::string name;
  int count = 1;
  Params params;
  Bytes kept;  // on one GPU, for one micro-batch
  std::vector<Module> children;
};

/// A model on a given GPU and sequence length: the sizes and costs of its blocks.
class Model {
 public:
  /// Where the layers are among the blocks. What comes before them is the embedding, and after them the head.
  struct Outline {
    std::vector<Params> params;  // by block
    int layers = 0;
    int blocks_per_layer = 1;
    double active_params = 0;  // that one token meets
    int experts = 0;
    bool tied = false;  // the head uses the embedding's weights, which count in block 0 alone
  };

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  int blocks() const { return static_cast<int>(outline_.params.size()); }
  int layers() const { return outline_.layers; }
  /// The blocks of layers [first, end), counted from 0.
  BlockRange layer_blocks(int first, int end) const;
  /// Whether a layer, or the head, begins with this block.
  bool starts_layer(int block) const;
  /// A fraction where a range cuts a layer.
  double layers_in(BlockRange range) const;
  int experts() const { return outline_.experts; }
  bool tied() const { return outline_.tied; }

  double params() const { return params({0, blocks()}).total(); }
  double active_params() const { return outline_.active_params; }
  Params params(BlockRange range) const;

  /// Why the model cannot run in this shape, if it cannot, and the key of the layout at fault.
  struct Refusal {
    std::string key;
    std::string reason;
  };
  virtual std::optional<Refusal> refuses(const PassShape& shape) const = 0;
  /// What all GPUs of a tp group hold of these blocks beyond their parameters, since some are not split.
  virtual double repeated_params(BlockRange /*range*/, int /*tp*/) const { return 0; }
  /// One entry for each block.
  virtual std::vector<BlockCost> costs(const PassShape& shape) const = 0;
  virtual Footprint footprint(const PassShape& shape, BlockRange range,
                              const std::vector<BlockCost>& costs) const;
  /// What the block before `block` hands to it, for one micro-batch.
  virtual Bytes activation(const PassShape& shape, int block) const = 0;
  /// The optimizer's update of that many parameters, on one GPU.
  virtual Seconds update_time(double /*params*/) const { return {}; }
  /// GPU memory besides state and activations.
  virtual Bytes reserved(const Occupancy& /*occupancy*/) const { return {}; }
  /// The share of a transfer's time that the computation beside it loses.
  virtual double interference() const { return 0; }
  /// Whether ZeRO 1 reduce-scatters the gradients, as it could, or all-reduces them.
  virtual bool scatters_gradients() const { return true; }
  /// The slowest of that many GPUs sets the pace: its time over the average one's.
  virtual double slowest_of(int /*gpus*/) const { return 1; }
  /// The share of its peak that one GPU would use if it trained on one sequence a second.
  virtual double utilization_per_sequence() const = 0;
  /// The embedding, the layers and the head.
  virtual std::vector<Module> modules(const PassShape& shape) const = 0;

 protected:
  explicit Model(Outline outline);

 private:
  Outline outline_;
  std::vector<Params> params_before_;
};

/// A module whose figures are the sums of its children's.
Module group(std::string name, std::vector<Module> children, int count = 1);

}  // namespace elsim::inline model
