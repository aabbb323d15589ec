#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::study {

/// The conclusion of a comparison: which policy is best, and how sure that is.
struct Verdict {
  const PolicyRuns* best = nullptr;     // has the highest mean goodput; null if no policy qualifies
  std::vector<const PolicyRuns*> tied;  // policies that the runs cannot distinguish from the best
  std::string text;                     // the verdict on one line, with its caveats
  std::vector<std::string> rests_on;    // the kinds of those caveats
  bool is_void = false;  // whether the best policy leads only because failures let it leave a slow layout

  std::optional<std::string> winner() const {
    return best != nullptr && tied.empty() && !is_void ? std::optional(best->name) : std::nullopt;
  }
};

/// Returns whether the runs cannot distinguish two policies with this difference. A single random run never
/// can.
bool is_tie(const Comparison& comparison, Mean difference);

/// Finds the policy with the highest goodput. Policies that are lossy, cannot start or stall are excluded. A
/// policy that leads only because it left a slow first layout is not declared the winner.
Verdict judge(const Comparison& comparison);

}  // namespace elsim::study
