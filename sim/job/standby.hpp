#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "sim/base/time.hpp"

namespace elsim::job {

/// Remembers when the spares that a job has asked for are ready, so that an interrupted recovery does not
/// start their preparation again.
class Standby {
 public:
  /// Returns when all of the nodes are ready. Those that are not being prepared yet will be ready at `fresh`.
  Time ready_at(const std::vector<int>& nodes, Time fresh) {
    Time latest{};
    for (const int node : nodes) latest = std::max(latest, ready_at_.try_emplace(node, fresh).first->second);
    return latest;
  }
  /// The node has failed, or has joined the job.
  void forget(int node) { ready_at_.erase(node); }

 private:
  std::map<int, Time> ready_at_;
};

}  // namespace elsim::job
