#pragma once

#include <vector>

#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

/// Returns a random layout on at most `gpus` GPUs. Its stages may differ in layers, tp and dp.
Layout random_layout(Dice& dice, const Workload& workload, int gpus);

/// A change from one random layout, with or without copies in host memory, to another. Nodes fail, leave and
/// join.
struct RandomChange {
  RandomChange(Dice& dice, const Workload& workload);

  ShardMap held;
  ShardMap slots;  // the shards needed, in the new placement's node numbers
  int nodes = 0;
  std::vector<int> candidates;
  ShardMap needed;  // `slots`, mapped onto the nodes that were chosen
};

Fabric fabric_of(const Workload& workload);

}  // namespace elsim::test
