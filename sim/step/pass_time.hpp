#pragma once

// The time of one pass on one worker: its computation and its tp, cp and ep collectives.

#include <algorithm>
#include <map>
#include <vector>

#include "sim/layout/schedule.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// The collectives of one kind in a pass: their number and the total size of their tensors.
struct Exchange {
  double count = 0;
  Bytes tensor;
  Bytes hidden;    // The part of `tensor` that may be sent while the GPU computes.
  Seconds beside;  // The duration of the computation that `hidden` can overlap.

  double hidden_share() const { return tensor > Bytes{} ? hidden / tensor : 0; }
  /// Returns the time that the collectives add to a pass, given that they take `alone` without overlap.
  Seconds exposed(Seconds alone) const { return alone - std::min(alone * hidden_share(), beside); }
};

/// The cost of a pass through a range of blocks on one worker.
struct PassTime {
  Seconds compute;
  InlineTraffic inlined;  // The time that the exchanges add if they stay on the intra-node links.
  Exchange tp;
  Exchange cp;
  Exchange ep;
};

/// Returns the time that tp, cp and ep traffic adds to a pass on idle links, whether it stays inside nodes or
/// crosses the network.
Seconds traffic_of(const Workload& workload, const PassShape& shape, const PassTime& time);

/// Computes the times of passes, and caches the model's costs for each shape.
class PassTimer {
 public:
  explicit PassTimer(const Workload& workload) : workload_(&workload) {}

  /// `split` says that the weight gradient is a separate pass, as in the zero-bubble schedule.
  PassTime time(const PassShape& shape, BlockRange blocks, Pass::Kind kind, bool split = false);
  /// Returns the time of a forward pass or an unsplit backward pass through all of a stage's chunks, on idle
  /// links.
  Seconds through_stage(const Layout& layout, int stage, const PassShape& shape, Pass::Kind kind);
  const std::vector<BlockCost>& costs(const PassShape& shape);

 private:
  void add(PassTime& total, const PassShape& shape, const PassCost& cost, Bytes activation,
           double scale) const;

  const Workload* workload_;
  std::map<PassShape, std::vector<BlockCost>> costs_;
};

}  // namespace elsim::inline step
