#pragma once

#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::planner {

/// Some stages at one end of the pipeline are narrower than the others, by a factor in tp or in dp. Or they
/// make up in tp for what they lack in dp.
struct Narrowing {
  int stages = 0;
  int tp_by = 1;
  int dp_by = 1;
  bool in_front = false;
  int tp_times = 1;

  int tp_of(int wide) const { return wide * tp_times / tp_by; }
  friend auto operator<=>(const Narrowing&, const Narrowing&) = default;
};

/// The sizes of a layout, before its layers are dealt out. tp and dp are those of the stages that are not
/// narrowed.
struct ParallelDegrees {
  int tp = 1;
  int cp = 1;
  int ep = 1;
  int pp = 1;
  int dp = 1;
  int micro_batch = 1;
  int chunks = 1;
  int zero = 0;
  Narrowing narrowing;

  /// In widest stages.
  double length() const {
    return pp - narrowing.stages * (1 - 1.0 * narrowing.tp_times / (narrowing.tp_by * narrowing.dp_by));
  }
  friend auto operator<=>(const ParallelDegrees&, const ParallelDegrees&) = default;
};

/// A layout of one pipeline entry, in a form that is cheap to change.
struct LayoutCandidate {
  struct Part {
    int tp = 1;
    int dp = 1;
    int first_gpu = 0;  // where ranks fill the nodes stage by stage
    int layers = 0;
    Recompute recompute = Recompute::none;

    friend bool operator==(const Part&, const Part&) = default;
  };

  /// With no layers yet.
  explicit LayoutCandidate(const ParallelDegrees& of);

  /// Deals the layers as a rectangle does.
  void make_even(int layers);
  /// The fewest layers that a scenario accepts for the stage.
  int fewest_layers(int stage) const;
  /// For each chunk, in the order that a micro-batch meets them.
  void layers_by_chunk(std::vector<int>& layers) const;
  int gpus_of(int stage) const { return stages[stage].tp * degrees.cp * stages[stage].dp; }
  int gpus() const { return stages.back().first_gpu + gpus_of(degrees.pp - 1); }

  ParallelDegrees degrees;
  std::vector<Part> stages;
  bool even = false;  // layers are dealt as in a rectangle, and all stages recompute alike
};

inline bool stages_come_last(const ParallelOptions& options) { return options.order.back() == Axis::pp; }

/// The conventions with the family's cp, chunks and ZeRO stage.
ParallelOptions options_of(const ParallelDegrees& degrees, ParallelOptions options);
Layout to_layout(const Workload& workload, const LayoutCandidate& candidate, const ParallelOptions& options);

}  // namespace elsim::planner
