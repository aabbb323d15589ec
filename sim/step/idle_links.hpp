#pragma once

// What traffic takes on links that carry nothing else, worked out from ranks alone.

#include "sim/cluster/cluster.hpp"
#include "sim/step/collectives.hpp"

namespace elsim::inline step {

/// Groups of `ranks` GPUs that are `stride` apart, side by side over `gpus` GPUs from `first` on.
struct Spread {
  int ranks = 1;
  int stride = 1;
  int first = 0;
  int gpus = 1;
};

/// What one rank of a group sees.
struct Wire {
  int ranks = 1;
  Bandwidth rate{1};
  Seconds latency;

  Seconds time(Collective collective, Bytes tensor, double count = 1) const {
    return ranks == 1 ? Seconds{} : idle_time(collective, ranks, tensor, rate, latency * count);
  }
};

bool leaves_island(const Cluster& cluster, const Spread& spread);
Wire ring_over(const Cluster& cluster, const Spread& spread);
Wire all_to_all_over(const Cluster& cluster, const Spread& spread);
/// From each of `gpus` GPUs in a row to one that is `distance` further on; all lie within [first, end).
Wire line_between(const Cluster& cluster, int first, int end, int gpus, int distance);

}  // namespace elsim::inline step
