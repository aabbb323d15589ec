#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "sim/layout/schedule.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// Some collectives of one kind, and the size of their tensors together.
struct Exchange {
  int count = 0;
  Bytes tensor;
  Bytes hidden;    // the part of `tensor` that may travel while the GPU computes
  Seconds beside;  // that computation

  double hidden_share() const { return tensor > Bytes{} ? hidden / tensor : 0; }
  /// What they add to a pass, if they take that long alone.
  Seconds exposed(Seconds alone) const { return alone - std::min(alone * hidden_share(), beside); }
};

/// A pass through some blocks on one worker.
struct PassTime {
  Seconds compute;
  Folded folded;  // what the exchanges add if they stay on the intra-node links
  Exchange tp;
  Exchange cp;
  Exchange ep;
};

/// What tp, cp and ep add to a pass on idle links, within the nodes or between them.
Seconds traffic_of(const Cluster& cluster, const PassShape& shape, const PassTime& time);

/// Times passes, and remembers the model's costs for each shape that it meets.
class PassTimer {
 public:
  explicit PassTimer(const Workload& workload) : workload_(&workload) {}

  /// `split`: the weights' gradient is a pass of its own.
  PassTime time(const PassShape& shape, BlockRange blocks, Pass::Kind kind, bool split = false);
  /// A forward or a whole backward pass through all of a stage's chunks, on idle links.
  Seconds through_stage(const Layout& layout, int stage, const PassShape& shape, Pass::Kind kind);
  const std::vector<BlockCost>& costs(const PassShape& shape);

 private:
  void add(PassTime& total, const PassShape& shape, const PassCost& cost, Bytes activation,
           double scale) const;

  const Workload* workload_;
  std::map<PassShape, std::vector<BlockCost>> costs_;
};

}  // namespace elsim::inline step
