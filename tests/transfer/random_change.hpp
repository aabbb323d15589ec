#pragma once

#include <vector>

#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

/// Any layout on at most so many GPUs: stages may differ in layers, tp and dp.
Layout random_layout(Dice& dice, const Workload& workload, int gpus);

/// From one layout, with or without copies in the hosts, to another; nodes die, leave and arrive.
struct RandomChange {
  RandomChange(Dice& dice, const Workload& workload);

  ShardMap held;
  ShardMap slots;  // what is needed, in the new placement's node numbers
  int nodes = 0;
  std::vector<int> candidates;
  ShardMap needed;  // the same on the nodes that were chosen
};

Fabric fabric_of(const Workload& workload);

}  // namespace elsim::test
