#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "sim/state/snapshot.hpp"

namespace elsim::job {

/// Tracks the nodes that compute wrong results and have not been noticed yet. No policy sees any of this.
class Corruptions {
 public:
  void begin(int node) { last_clean_.try_emplace(node); }
  /// Ends the node's corruption. Returns the last version that it has not spoilt, if it has spoilt any.
  std::optional<state::Version> notice(int node) { return last_clean_.extract(node).mapped(); }

  /// The job trains on from that version. Returns whether one more corrupt node spoils its steps from now on.
  template <class InJob>
  bool train_from(state::Version version, InJob is_in_job) {
    bool spreads = false;
    for (auto& [node, clean] : last_clean_) {
      if (clean || !is_in_job(node)) continue;
      clean = version;
      spreads = true;
    }
    return spreads;
  }
  /// The job has thrown away all steps after that version.
  void go_back_to(state::Version version) {
    for (auto& [node, clean] : last_clean_) {
      if (clean >= version) clean.reset();
    }
  }
  /// Returns the last clean version of each corruption that has spoilt some steps.
  std::vector<state::Version> clean_versions() const {
    std::vector<state::Version> all;
    for (const auto& [node, clean] : last_clean_) {
      if (clean) all.push_back(*clean);
    }
    return all;
  }

 private:
  std::map<int, std::optional<state::Version>> last_clean_;
};

}  // namespace elsim::job
