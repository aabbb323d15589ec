// Which policy wins each run, and which uncertain inputs decide that.

#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::study {

/// Returns the share of the runs in which the policy has the highest goodput. Policies that tie share a run.
double win_share(const Comparison& comparison, const PolicyRuns& policy);

/// An uncertain input on whose value it depends which policy is best.
struct Hinge {
  std::string key;
  double threshold = 0;
  const PolicyRuns* below = nullptr;  // the best policy in the runs with a smaller value
  const PolicyRuns* above = nullptr;
  double gain = 0;  // the goodput that knowing the side adds to that of the best policy over the whole range
};

/// Returns the inputs for which the runs clearly show a change of the winner, by falling gain.
std::vector<Hinge> hinges_of(const Comparison& comparison);

/// Returns the first run's uncertain inputs, which all runs have.
std::vector<std::string> uncertain_keys(const Comparison& comparison);

/// Returns a value of the input as text: "4 min", or "1.5 times".
std::string input_text(const std::string& key, double value);

}  // namespace elsim::study
