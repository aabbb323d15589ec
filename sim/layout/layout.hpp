#pragma once

// How a job is divided over GPUs: its pipelines, their stages and the parallel degrees.

#include <array>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "sim/base/lists.hpp"
#include "sim/layout/workload.hpp"

namespace elsim::inline layout {

enum class Schedule : std::uint8_t { gpipe, one_f_one_b, interleaved, zero_bubble, dualpipe };
/// Whether the schedule runs the weight gradients as passes of their own.
inline bool splits_backward(Schedule schedule) {
  return schedule == Schedule::zero_bubble || schedule == Schedule::dualpipe;
}
enum class Axis : std::uint8_t { tp, cp, dp, pp };

/// One pipeline stage. It runs one range of blocks (a chunk), or several under an interleaved schedule.
struct Stage {
  std::vector<BlockRange> chunks;
  int tp = 1;
  int dp = 1;  // Replicas of this stage in one pipeline. It must divide the dp of the widest stage.
  Recompute recompute = Recompute::none;
  std::vector<OperatorChoice> operators;  // How each block runs, if the layout lists a profile's operators.

  /// Cuts the blocks, which the stage must hold, into ranges that each run at one tp.
  std::vector<std::pair<BlockRange, int>> by_tp(BlockRange blocks) const;
  friend auto operator<=>(const Stage&, const Stage&) = default;
};

/// One entry of a layout: `count` identical pipelines, which share `batch` sequences as evenly as possible.
struct Pipeline {
  int count = 1;
  int batch = 1;
  std::vector<Stage> stages;

  /// Returns the number of lanes in all `count` pipelines. A lane is one replica of the widest stage, and has
  /// its own share of the batch. A replica of a narrower stage serves several lanes.
  int lanes() const;

  friend auto operator<=>(const Pipeline&, const Pipeline&) = default;
};

/// The parts of a layout that do not depend on its size.
struct ParallelOptions {
  int zero = 0;
  int shard_group = 0;  // Number of ranks that ZeRO shards over; 0 means all.
  bool shard_master = true;
  bool sequence_parallel = true;
  int cp = 1;
  int chunks = 1;
  Schedule schedule = Schedule::one_f_one_b;
  /// The order in which ranks fill nodes. The first axis varies fastest.
  std::array<Axis, 4> order{Axis::tp, Axis::cp, Axis::dp, Axis::pp};

  int etp = 0;  // The tp of the routed experts, if they have a grid of their own.

  friend auto operator<=>(const ParallelOptions&, const ParallelOptions&) = default;
};

/// The sizes of a regular tp x pp x dp layout, which the code calls a rectangle.
struct Grid {
  int tp = 1;
  int pp = 1;
  int dp = 1;
  int micro_batch = 1;
  Recompute recompute = Recompute::none;
  int ep = 1;
};

/// A stage's position in its pipeline.
struct Position {
  int entry = 0;  // Index into `Layout::pipelines`.
  int first = 0;  // Layout-wide number of the entry's first stage.
  int index = 0;
  int length = 1;

  int last() const { return first + length - 1; }
  /// Returns the stage that is `step` positions further on, wrapping around at the pipeline's ends.
  int neighbour(int step) const { return first + ((index + step) % length + length) % length; }
};

/// A worker whose node is gone, and the workers (runners) that take turns to run its micro-batches.
struct StandIn {
  int worker = 0;
  std::vector<int> runners;

  friend auto operator<=>(const StandIn&, const StandIn&) = default;
};

/// How a job is divided over GPUs. A rectangle has one entry in `pipelines`. Stages are numbered
/// consecutively across all entries. ZeRO shards a stage over the replicas of its own entry, and the entries
/// then sum their gradients.
struct Layout {
  std::vector<Pipeline> pipelines;
  int micro_batch = 1;  // Sequences per micro-batch in each lane.
  int ep = 1;
  ParallelOptions options;

  std::vector<int> vacant;  // The missing nodes in ascending order, numbered as in `whole()`.
  std::vector<StandIn> stand_ins;

  Position position(int stage) const;
  const Stage& stage(int stage) const {
    const Position at = position(stage);
    return pipelines[at.entry].stages[at.index];
  }
  int stage_count() const;
  bool is_bidirectional() const { return options.schedule == Schedule::dualpipe; }
  /// Returns the stage at the same distance from the other end of the pipeline.
  int mirror(int stage) const {
    const Position at = position(stage);
    return at.last() - at.index;
  }
  /// Returns the chunks that the stage runs. Under DualPipe, those are its own and that of its mirror.
  std::vector<BlockRange> chunks_of(int stage) const;
  int chunks_per_stage() const { return is_bidirectional() ? 2 : options.chunks; }
  auto stages() const {
    return std::views::iota(0, stage_count()) |
           std::views::transform([this](int index) -> const Stage& { return stage(index); });
  }
  /// Returns this layout with no vacant nodes and no stand-ins.
  Layout whole() const { return {pipelines, micro_batch, ep, options}; }
  /// Returns one pipeline entry as a layout of its own.
  Layout with_only(const Pipeline& entry) const { return {{entry}, micro_batch, ep, options}; }
  /// Returns the number of sequences in one step.
  int batch() const { return sum_of(pipelines, &Pipeline::batch); }
  int replicas(int stage) const;
  int lanes() const { return sum_of(pipelines, &Pipeline::lanes); }
  std::vector<int> sequences_by_lane() const;
  int gpus() const;
  /// Returns the number of micro-batches per step in the busiest lane.
  int microbatches() const;
  /// Returns the first stage's settings, with the number of lanes as dp. They describe a rectangle
  /// completely.
  Grid grid() const;
  PassShape shape(int stage, int sequences) const;

  friend auto operator<=>(const Layout&, const Layout&) = default;
};

double layers_of(const Model& model, const Stage& stage);

/// Divides `layers` evenly into `pieces` counts. If they do not divide, the two ends get fewer, because they
/// also hold the embedding and the head.
std::vector<int> spread_evenly(int layers, int pieces);
/// Assigns chunks to the stages round-robin. `layers` has the layer count of each chunk, in the order in
/// which a micro-batch passes through them.
void assign_chunks(const Model& model, const std::vector<int>& layers, std::vector<Stage>& stages);

Layout rectangle(const Workload& workload, const Grid& grid, const ParallelOptions& options);
bool is_rectangle(const Workload& workload, const Layout& layout);

/// Returns the reason why the workload cannot run in this layout, if there is one. Memory and the number of
/// nodes are not checked.
std::optional<Model::Refusal> layout_error(const Workload& workload, const Layout& layout);

/// Formats a layout, for example as "tp 4 x pp 8 x dp 2".
std::string to_text(const Layout& layout);

}  // namespace elsim::inline layout
