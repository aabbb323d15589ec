#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "sim/transfer/orders.hpp"

namespace elsim::transfer {

/// One node of a ring: its GPUs that lack a slice, and the index of the GPU that takes part in the ring.
struct RingSeat {
  std::span<const Place> gpus;
  int index = 0;

  Place gpu() const { return gpus[index]; }
};

/// Visits the rings in which the receivers all-gather a slice. The GPUs of each node split the slice evenly
/// among them. For each range of the slice that belongs to a single GPU on every node, this calls
/// `visit(seats, first, end)`, where the bounds are fractions from 0 to 1. Nodes of the same rack are
/// adjacent in the ring.
template <class Visit>
void for_each_ring(std::span<const Place> receivers, const Fabric& fabric, Visit visit) {
  std::vector<RingSeat> ring;
  std::set<double> ends;
  for_each_node(receivers, [&](std::span<const Place> gpus) {
    ring.push_back({gpus});
    for (std::size_t i = 1; i <= gpus.size(); ++i)
      ends.insert(static_cast<double>(i) / static_cast<double>(gpus.size()));
  });
  std::ranges::stable_sort(ring, {}, [&](const RingSeat& seat) { return fabric.rack(seat.gpu().node); });
  for (double first = 0; const double end : ends) {
    for (RingSeat& seat : ring)
      seat.index = static_cast<int>((first + end) / 2 * static_cast<double>(seat.gpus.size()));
    visit(ring, std::exchange(first, end), end);
  }
}

}  // namespace elsim::transfer
