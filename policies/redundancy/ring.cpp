#include "policies/redundancy/ring.hpp"

#include <algorithm>
#include <numeric>

namespace elsim::policies {
namespace {

int wrapped(int index, int count) { return (index % count + count) % count; }

}  // namespace

Ring::Ring(const Placement& placement, Across across) : placement_(&placement) {
  const std::vector<int>& racks = placement.fabric().racks();
  if (const int last = std::ranges::max(racks); across == Across::rack && last > 0) {
    racks_.resize(last + 1);
    for (int node = 0; node < std::ssize(racks); ++node) racks_[racks[node]].push_back(node);
  }
  over_stages_ = std::ranges::all_of(placement.workers(), [&](const Worker& worker) {
    return apart(worker, next_stage(worker, Towards::previous).gpus, {});
  });
}

int Ring::domain(int node) const { return racks_.empty() ? node : placement_->fabric().rack(node); }

const Worker& Ring::next_stage(const Worker& worker, Towards towards) const {
  const int stage = placement_->layout().position(worker.stage).neighbour(static_cast<int>(towards));
  return placement_->worker_in_lane(worker.first_lane, stage);
}

std::vector<Place> Ring::neighbours(const Worker& worker, Towards towards) const {
  if (over_stages_) return next_stage(worker, towards).gpus;
  const int step = static_cast<int>(towards);
  std::vector<Place> holders = worker.gpus;
  for (Place& gpu : holders) {
    if (racks_.empty()) {
      gpu.node = wrapped(gpu.node + step, placement_->fabric().nodes());
      continue;
    }
    const std::vector<int>& own = racks_[domain(gpu.node)];
    const std::vector<int>& other = racks_[wrapped(domain(gpu.node) + step, static_cast<int>(racks_.size()))];
    gpu.node = other[(std::ranges::find(own, gpu.node) - own.begin()) % other.size()];
  }
  return holders;
}

bool Ring::apart(const Worker& worker, const std::vector<Place>& holders,
                 const std::vector<Place>& taken) const {
  const std::size_t pieces = std::lcm(worker.gpus.size(), holders.size());
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    const auto node = [&](const std::vector<Place>& gpus) {
      return gpus[gpus.size() == pieces ? piece : piece * gpus.size() / pieces].node;
    };
    if (domain(node(holders)) == domain(node(worker.gpus))) return false;
    if (!taken.empty() && node(holders) == node(taken)) return false;
  }
  return true;
}

std::optional<std::vector<Place>> Ring::holders(const Worker& worker, Towards towards,
                                                const std::vector<Place>& taken) const {
  // Both neighbours are the same in a ring of two, so the second copy moves on to the next node that will do.
  std::vector<Place> holders = neighbours(worker, towards);
  const int nodes = placement_->fabric().nodes();
  for (int tries = 0; tries < nodes; ++tries) {
    if (apart(worker, holders, taken)) return holders;
    for (Place& gpu : holders) gpu.node = wrapped(gpu.node + static_cast<int>(towards), nodes);
  }
  return std::nullopt;
}

}  // namespace elsim::policies
