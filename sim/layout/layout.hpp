#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "sim/layout/workload.hpp"

namespace elsim::inline layout {

enum class Schedule : std::uint8_t { gpipe, one_f_one_b, interleaved, zero_bubble };
enum class Axis : std::uint8_t { tp, cp, dp, pp };

struct Stage {
  std::vector<BlockRange> chunks;
  int tp = 1;
  int dp = 1;  // within one pipeline; it divides that of the widest stage
  Recompute recompute = Recompute::none;

  friend auto operator<=>(const Stage&, const Stage&) = default;
};

/// `count` identical pipelines, which share `batch` sequences as evenly as they can.
struct Pipeline {
  int count = 1;
  int batch = 1;
  std::vector<Stage> stages;

  /// The replicas of its widest stage. Each is a lane, with its own share of the batch.
  int lanes() const;

  friend auto operator<=>(const Pipeline&, const Pipeline&) = default;
};

/// The parts of a layout that do not depend on its size.
struct ParallelOptions {
  int zero = 0;
  int shard_group = 0;  // ZeRO shards over this many ranks; 0 is all
  bool shard_master = true;
  bool sequence_parallel = true;
  int cp = 1;
  int chunks = 1;
  Schedule schedule = Schedule::one_f_one_b;
  std::array<Axis, 4> order{Axis::tp, Axis::cp, Axis::dp, Axis::pp};  // ranks fill nodes first entry fastest

  friend auto operator<=>(const ParallelOptions&, const ParallelOptions&) = default;
};

/// The usual rectangle.
struct Grid {
  int tp = 1;
  int pp = 1;
  int dp = 1;
  int micro_batch = 1;
  Recompute recompute = Recompute::none;
  int ep = 1;
};

/// Where a stage stands in its pipeline.
struct Position {
  int entry = 0;  // of the layout's pipelines
  int first = 0;  // stage of that entry
  int index = 0;
  int length = 1;

  int last() const { return first + length - 1; }
  /// The stage that many further on, in a ring.
  int neighbour(int step) const { return first + ((index + step) % length + length) % length; }
};

/// A worker whose node is gone, and those that take its micro-batches in turn.
struct StandIn {
  int worker = 0;
  std::vector<int> runners;

  friend auto operator<=>(const StandIn&, const StandIn&) = default;
};

/// How a job is cut over GPUs. A rectangle is one pipeline entry. Stages are numbered through all entries.
/// ZeRO shards a stage over its own entry's replicas, and the entries then sum their gradients.
struct Layout {
  std::vector<Pipeline> pipelines;
  int micro_batch = 1;  // sequences in each lane
  int ep = 1;
  ParallelOptions options;
  std::vector<bool> recomputed;  // by block, where a layout names single operators
  std::vector<int> vacant;       // of the whole layout's nodes, in order
  std::vector<StandIn> stand_ins;

  Position position(int stage) const;
  const Stage& stage(int stage) const {
    const Position at = position(stage);
    return pipelines[at.entry].stages[at.index];
  }
  int stage_count() const;
  auto stages() const {
    return std::views::iota(0, stage_count()) |
           std::views::transform([this](int index) -> const Stage& { return stage(index); });
  }
  /// The same with no node vacant.
  Layout whole() const;
  /// Sequences in a step.
  int batch() const;
  int replicas(int stage) const;
  int lanes() const;
  std::vector<int> sequences_by_lane() const;
  int gpus() const;
  /// Those of the busiest lane.
  int microbatches() const;
  /// The first stage's sizes and the widest dp, which describe a rectangle in full.
  Grid grid() const;
  PassShape shape(int stage, int sequences) const;

  friend auto operator<=>(const Layout&, const Layout&) = default;
};

double layers_of(const Model& model, const Stage& stage);

/// `layers` in so many parts. The ends, which also hold the embedding and the head, get fewer.
std::vector<int> spread_evenly(int layers, int pieces);
/// Gives each stage its chunks, from the layers of each chunk in the order that a micro-batch meets them.
void deal_chunks(const Model& model, const std::vector<int>& layers, std::vector<Stage>& stages);

Layout rectangle(const Workload& workload, const Grid& grid, const ParallelOptions& options);
bool is_rectangle(const Workload& workload, const Layout& layout);

/// Why the workload cannot be cut this way, whatever the memory and the number of nodes.
std::optional<Model::Refusal> layout_error(const Workload& workload, const Layout& layout);

/// One of its entries, as a layout of its own.
Layout alone(const Layout& layout, const Pipeline& pipeline);

/// "tp 4 x pp 8 x dp 2"
std::string to_text(const Layout& layout);

}  // namespace elsim::inline layout
