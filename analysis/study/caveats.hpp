#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::study {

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
std::vector<Caveat> caveats_of(const Comparison& comparison, const PolicyRuns& best,
                               const std::vector<const PolicyRuns*>& rivals);

}  // namespace elsim::study
