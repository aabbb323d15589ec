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
  /// Forgets the nodes that meet the condition, because they have failed or have joined the job.
  template <class Condition>
  void forget_if(Condition condition) {
    std::erase_if(ready_at_, [&](const auto& entry) { return condition(entry.first); });
  }

 private:
  std::map<int, Time> ready_at_;
};

}  // namespace elsim::job
