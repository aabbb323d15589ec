#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::study {

/// Something that a verdict rests on.
struct Caveat {
  std::string kind;  // as `rests_on` names it in results
  std::string text;  // a sentence without its full stop
};

/// Twice the standard deviation, in goodput, that the timing of failures at set times gives to the difference
/// of two policies.
double luck_of_timing(const PolicyRuns& one, const PolicyRuns& other);

/// What the place of the best policy rests on. `rivals` are those that the verdict sets it against.
std::vector<Caveat> caveats_of(const Comparison& comparison, const PolicyRuns& best,
                               const std::vector<const PolicyRuns*>& rivals);

}  // namespace elsim::study
