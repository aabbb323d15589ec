#pragma once

// Estimates of communication times on otherwise idle links, computed from rank numbers without building
// routes.

#include "sim/cluster/cluster.hpp"
#include "sim/step/collectives.hpp"

namespace elsim::inline step {

/// A regular pattern of groups. Each group has `ranks` GPUs that are `stride` apart, and together the groups
/// cover the `gpus` GPUs that start at rank `first`.
struct Spread {
  int ranks = 1;
  int stride = 1;
  int first = 0;
  int gpus = 1;
};

/// The effective bandwidth and latency that one rank of a group gets.
struct Wire {
  int ranks = 1;
  Bandwidth rate{1};
  Seconds latency;

  Seconds time(Collective collective, Bytes tensor, double count = 1) const {
    return ranks == 1 ? Seconds{} : idle_time(collective, ranks, tensor, rate, latency * count);
  }
};

bool leaves_nvlink_domain(const Cluster& cluster, const Spread& spread);
Wire ring_over(const Cluster& cluster, const Spread& spread);
/// The spread may also stay inside one NVLink domain.
Wire all_to_all_over(const Cluster& cluster, const Spread& spread, const Routing& routing);
/// Returns the connection that each of `gpus` consecutive GPUs gets when it sends to the GPU `distance` ranks
/// further on. All senders and receivers lie within ranks [first, end).
Wire line_between(const Cluster& cluster, int first, int end, int gpus, int distance);

}  // namespace elsim::inline step
