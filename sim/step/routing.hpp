#pragma once

// How many copies of the routed tokens cross each kind of link.

#include <algorithm>
#include <cmath>

#include "sim/layout/workload.hpp"

namespace elsim::inline step {

/// The bytes that a GPU sends over its intra-node links and over the network, for each byte of routed tokens.
/// A token counts once for each of its experts.
struct Fanout {
  double near = 0;
  double far = 0;
};

struct Routing {
  int top_k = 1;
  Dispatch dispatch;

  /// The ep group has `ranks` GPUs, of which each NVLink domain has `together`. Experts are chosen at random.
  Fanout fanout(int ranks, int together) const {
    if (!dispatch.deepep) return {(together - 1.0) / ranks, 1.0 * (ranks - together) / ranks};
    const auto reached = [&](double places) { return places * (1 - std::pow(1 - 1 / places, top_k)); };
    const double domains = 1.0 * ranks / together;
    const double allowed =
        dispatch.nodes_per_token > 0 ? std::min<double>(domains, dispatch.nodes_per_token) : domains;
    // A token enters a domain at the GPU with its sender's index, which passes it on to the others.
    return {reached(allowed * together) * (1 - 1.0 / together) / top_k,
            reached(allowed) * (1 - 1 / domains) / top_k};
  }
};

inline Routing routing_of(const Workload& workload) {
  return {workload.model->top_k(), workload.training.moe};
}

}  // namespace elsim::inline step
