#pragma once

#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::planner {

/// Describes `stages` stages at one end of the pipeline that are narrower than the others: their tp is
/// divided by `tp_by`, or their dp by `dp_by`. They may also offset a smaller dp by multiplying tp by
/// `tp_times`.
struct Narrowing {
  int stages = 0;
  int tp_by = 1;
  int dp_by = 1;
  bool in_front = false;
  int tp_times = 1;

  int tp_of(int wide) const { return wide * tp_times / tp_by; }
  friend auto operator<=>(const Narrowing&, const Narrowing&) = default;
};

/// The degrees of parallelism and other settings of a layout, before its layers are assigned to stages. `tp`
/// and `dp` apply to the stages that are not narrowed.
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
  int etp = 0;

  ExpertSizes experts() const { return {ep, etp}; }

  /// Returns the pipeline's length in full-width stages; a narrow stage counts as a fraction.
  double length() const {
    return pp - narrowing.stages * (1 - 1.0 * narrowing.tp_times / (narrowing.tp_by * narrowing.dp_by));
  }
  friend auto operator<=>(const ParallelDegrees&, const ParallelDegrees&) = default;
};

/// A layout whose pipelines are all identical, in a form that is cheap for the search to modify.
struct LayoutCandidate {
  /// One pipeline stage.
  struct Part {
    int tp = 1;
    int dp = 1;
    int first_gpu = 0;  // Rank of the stage's first GPU, if ranks fill the nodes stage by stage.
    int layers = 0;
    Recompute recompute = Recompute::none;

    friend bool operator==(const Part&, const Part&) = default;
  };

  /// Creates the stages, without any layers yet.
  explicit LayoutCandidate(const ParallelDegrees& of);

  /// Spreads the layers evenly over the stages, as `rectangle` does.
  void make_even(int layers);
  /// Returns the fewest layers that a scenario file may give this stage.
  int fewest_layers(int stage) const;
  /// Sets `layers` to the number of layers of each chunk, in the order in which a micro-batch visits the
  /// chunks.
  void layers_by_chunk(std::vector<int>& layers) const;
  int gpus_of(int stage) const { return stages[stage].tp * degrees.cp * stages[stage].dp; }
  int gpus() const { return stages.back().first_gpu + gpus_of(degrees.pp - 1); }

  ParallelDegrees degrees;
  std::vector<Part> stages;
  bool even = false;  // Whether the layers are spread evenly and all stages use the same recomputation.
};

inline bool stages_come_last(const ParallelOptions& options) { return options.order.back() == Axis::pp; }

/// Returns `options` with the cp, etp, chunks and ZeRO stage of `degrees`, and a schedule that suits those
/// chunks.
ParallelOptions options_of(const ParallelDegrees& degrees, ParallelOptions options);
Layout to_layout(const Workload& workload, const LayoutCandidate& candidate, const ParallelOptions& options);

}  // namespace elsim::planner
