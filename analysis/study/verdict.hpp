#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::study {

struct Verdict {
  const PolicyRuns* best = nullptr;     // by its mean; none if no policy qualifies
  std::vector<const PolicyRuns*> tied;  // that the runs cannot tell from it
  std::string text;                     // one line, with the caveats
  std::vector<std::string> rests_on;    // the kinds of those caveats
  bool is_void = false;  // the best policy is ahead for a reason that says nothing of the policy

  std::optional<std::string> winner() const {
    return best != nullptr && tied.empty() && !is_void ? std::optional(best->name) : std::nullopt;
  }
};

/// Whether the runs cannot tell the two apart. One random history never can.
bool is_tie(const Comparison& comparison, Mean difference);

/// Names the policy with the highest goodput. One that is lossy, cannot start or stalls is never named, and
/// one that owes its place to a slow first layout does not win.
Verdict judge(const Comparison& comparison);

}  // namespace elsim::study
