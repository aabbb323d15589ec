#pragma once

// The interface through which the simulator sees a neural network: a sequence of blocks with sizes and costs.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.hpp"
#include "sim/model/recompute.hpp"

namespace elsim::inline model {

/// Blocks [first, end) of a model. A block is the smallest unit that a pipeline stage can hold: the
/// embedding, a layer, the head, or one operator of a profiled model.
struct BlockRange {
  int first = 0;
  int end = 0;

  friend auto operator<=>(const BlockRange&, const BlockRange&) = default;
};

/// The two classes of parameters. Expert parallelism splits the routed experts but not the dense part.
enum class Part : std::uint8_t { dense, experts };
inline constexpr std::array parts{Part::dense, Part::experts};

/// A parameter count for each `Part`.
struct Params {
  double dense = 0;
  double experts = 0;

  Params& operator+=(const Params& other) {
    dense += other.dense;
    experts += other.experts;
    return *this;
  }
  Params operator*(double factor) const { return {dense * factor, experts * factor}; }
  double total() const { return dense + experts; }
  double of(Part part) const { return part == Part::dense ? dense : experts; }
};

/// How the routed experts are divided: each is split over `tp` GPUs, and `ep` such groups have different
/// experts.
struct ExpertSizes {
  int ep = 1;
  int tp = 0;  // 0 stands for the tp of the other layers.

  friend auto operator<=>(const ExpertSizes&, const ExpertSizes&) = default;
};

/// How one operator of a profiled model runs.
struct OperatorChoice {
  int tp = 1;  // It divides the stage's tp. The groups that this leaves split the micro-batch among them.
  int algorithm = 0;  // Which of the profiled ways to split the operator over tp is used.
  bool recomputed = false;

  friend auto operator<=>(const OperatorChoice&, const OperatorChoice&) = default;
};

/// The size of a micro-batch and the parallelism settings, which together determine the cost of a pass.
struct PassShape {
  int sequences = 1;
  int tp = 1;
  Recompute recompute = Recompute::none;
  bool sequence_parallel = true;
  int cp = 1;
  int ep = 1;
  int gpus = 1;  // Number of GPUs in the whole job.
  /// If not empty, the pass runs only the blocks from `first_operator` on, each in its own way.
  std::vector<OperatorChoice> operators;
  int first_operator = 0;
  int etp = 0;  // The tp of the routed experts; 0 stands for `tp`.
  int recomputed_end =
      0;  // With `Recompute::layers`, the block before which the stage's layers are recomputed.

  int expert_tp() const { return etp > 0 ? etp : tp; }

  friend auto operator<=>(const PassShape&, const PassShape&) = default;
};

/// The cost of a forward or backward pass through one block, on one GPU.
struct PassCost {
  Seconds compute;
  Seconds matmul;                 // The part of `compute` that can overlap tp traffic.
  Seconds attention;              // The part of `compute` that can overlap cp traffic.
  Seconds weight_gradient;        // The part of `compute` that the previous stage does not wait for.
  int all_reduces = 0;            // Number of all-reduces over the tp group, of one activation each.
  double hidden_all_reduces = 0;  // How many all-reduces overlap computation even without `overlap_tp`.
  Bytes cp_bytes;                 // Bytes sent to the next cp rank in each round of the cp ring.
  double all_to_alls = 0;         // Number of all-to-alls over the ep group.
  Bytes ep_bytes;                 // Bytes routed in all the all-to-alls, including those that stay local.
};

/// The time and activation memory of one block for one micro-batch, on one GPU.
struct BlockCost {
  PassCost forward;
  PassCost backward;  // Includes any recomputation.
  Bytes kept;         // Activations kept from forward to backward, per micro-batch in flight.
  Bytes working;      // Additional memory that is needed only while the block runs.
};

/// The activation memory of a range of blocks that run on one stage.
struct Footprint {
  Bytes kept;       // Activations kept per micro-batch in flight.
  Bytes once;       // Activations held once, however many micro-batches are in flight.
  Bytes workspace;  // Temporary memory, which is reported as reserved memory.
};

/// What one GPU holds. `Model::reserved` derives the GPU's additional memory from these figures.
struct Occupancy {
  double params = 0;
  double updated_params = 0;
  Bytes weights;
  Bytes gathered;  // Weights that ZeRO 3 has gathered for the layers in use.
  Bytes activations;
  Bytes workspace;
};

/// A named part of the model, for reports. The figures describe one of its `count` instances.
struct Module {
  std::string name;
  int count = 1;
  Params params;
  Bytes kept;  // Activations kept on one GPU for one micro-batch.
  std::vector<Module> children;
};

/// A model on a given GPU and sequence length: the sizes and costs of its blocks.
class Model {
 public:
  /// The model's block structure. The blocks before the layers are the embedding, and the blocks after them
  /// are the head.
  struct Outline {
    std::vector<Params> params;  // Parameters of each block.
    /// The first block of each layer and of the head. If it is empty, each layer is one block.
    std::vector<int> layer_starts;
    double active_params = 0;  // Number of parameters that one token uses.
    int experts = 0;
    bool tied = false;  // Whether the head shares the embedding's weights, which count only in block 0.
    int top_k = 1;
    int layers_in_head = 0;  // The layers for multi-token prediction, which are part of the head's block.
  };

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  int blocks() const { return static_cast<int>(outline_.params.size()); }
  int layers() const { return static_cast<int>(outline_.layer_starts.size()) - 1; }
  /// Returns the blocks of layers [first, end). Layers are counted from 0.
  BlockRange layer_blocks(int first, int end) const;
  /// Whether this block is the first of a layer or of the head.
  bool starts_layer(int block) const;
  /// Returns the number of layers in the range, which is fractional if the range splits a layer.
  double layers_in(BlockRange range) const;
  int experts() const { return outline_.experts; }
  int top_k() const { return outline_.top_k; }
  int layers_in_head() const { return outline_.layers_in_head; }
  bool tied() const { return outline_.tied; }

  double params() const { return params({0, blocks()}).total(); }
  double active_params() const { return outline_.active_params; }
  Params params(BlockRange range) const;

  /// The reason why the model cannot run in some shape, and the layout key that is at fault.
  struct Refusal {
    std::string key;
    std::string reason;
  };
  virtual std::optional<Refusal> refuses(const PassShape& shape) const = 0;
  /// Returns how many extra parameters a tp group holds for these blocks, summed over its GPUs, because some
  /// parameters are replicated rather than split.
  virtual double repeated_params(BlockRange /*range*/, int /*tp*/) const { return 0; }
  /// Returns the cost of each block.
  virtual std::vector<BlockCost> costs(const PassShape& shape) const = 0;
  virtual Footprint footprint(const PassShape& shape, BlockRange range,
                              const std::vector<BlockCost>& costs) const;
  /// Returns the size of the activation that enters `block`, for one micro-batch.
  virtual Bytes activation(const PassShape& shape, int block) const = 0;
  /// Returns the size of the message that one GPU sends for that activation, if a profile states it.
  virtual std::optional<Bytes> profiled_message(const PassShape& /*shape*/, int /*block*/) const {
    return std::nullopt;
  }
  /// Returns the time that one GPU takes for the optimizer update of `params` parameters.
  virtual Seconds update_time(double /*params*/) const { return {}; }
  /// Returns the GPU memory that is needed besides state and activations.
  virtual Bytes reserved(const Occupancy& /*occupancy*/) const { return {}; }
  /// Returns the time that computation loses to an overlapped transfer, as a fraction of the transfer's time.
  virtual double interference() const { return 0; }
  /// Returns the share of the expert traffic that `moe.overlap` can run beside computation.
  virtual double expert_overlap() const { return 1; }
  /// Whether ZeRO 2 and 3 shard a pipeline stage's weights and gradients again after each micro-batch.
  virtual bool shards_between_microbatches() const { return true; }
  /// Whether ZeRO 1 reduce-scatters the gradients rather than all-reducing them.
  virtual bool scatters_gradients() const { return true; }
  /// Returns the time of the slowest of `gpus` GPUs relative to the average GPU. The slowest sets the job's
  /// speed.
  virtual double slowest_of(int /*gpus*/) const { return 1; }
  /// Returns the fraction of its peak FLOP/s that one GPU would use to train on one sequence per second.
  virtual double utilization_per_sequence() const = 0;
  /// Returns a breakdown of the model into the embedding, the layers and the head.
  virtual std::vector<Module> modules(const PassShape& shape) const = 0;

 protected:
  explicit Model(Outline outline);

 private:
  Outline outline_;
  std::vector<Params> params_before_;
};

/// Returns a module whose figures are the sums of its children's figures.
Module group(std::string name, std::vector<Module> children, int count = 1);

}  // namespace elsim::inline model
