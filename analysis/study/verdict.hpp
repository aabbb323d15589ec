#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::study {

using Rivals = std::vector<const PolicyRuns*>;

/// The conclusion of a comparison: which policy is best, and how sure that is.
struct Verdict {
  const PolicyRuns* best = nullptr;     // has the highest mean goodput; null if no policy qualifies
  std::vector<const PolicyRuns*> tied;  // policies that the runs cannot distinguish from the best
  std::string text;                     // the verdict on one line, with its caveats
  std::vector<std::string> rests_on;    // the kinds of those caveats
  bool is_void = false;  // whether the best policy leads only because failures let it leave a slow layout

  /// Returns whether there is a winner or a tie.
  bool has_leader() const { return best != nullptr && !is_void; }
  std::optional<std::string> winner() const {
    return has_leader() && tied.empty() ? std::optional(best->name) : std::nullopt;
  }
};

/// Returns whether the runs cannot distinguish two policies with this difference. A single random run never
/// can.
bool is_tie(const Comparison& comparison, Mean difference);
/// Formats a difference for a table: "+0.52 ±0.03", or "tie: +0.01 ±0.03".
std::string lead_text(const Comparison& comparison, Mean difference);

/// Finds the policy with the highest goodput. Policies that are lossy, cannot start or stall are excluded. A
/// policy that leads only because it left a slow first layout is not declared the winner.
Verdict verdict_of(const Comparison& comparison);

/// An assumption or a weakness that a verdict depends on.
struct Caveat {
  std::string kind;  // its name under `rests_on` in the results
  std::string text;  // a sentence without its full stop
};

/// Returns two standard deviations of the goodput difference between two policies that is due to where
/// scripted failures happen to fall between checkpoints, snapshots or steps.
double luck_of_timing(const PolicyRuns& one, const PolicyRuns& other);

/// Returns the caveats on the best policy's lead. `rivals` are the policies that the verdict compares it
/// with.
std::vector<Caveat> caveats_of(const Comparison& comparison, const PolicyRuns& best, const Rivals& rivals);

}  // namespace elsim::study
