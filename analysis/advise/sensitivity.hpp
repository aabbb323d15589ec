#pragma once

#include <string>
#include <vector>

#include "analysis/advise/advice.hpp"

namespace elsim::advise {

/// A named candidate, expressed as overrides of the scenario.
struct Rival {
  std::string name;
  std::vector<scenario::Override> changes;
};

/// Halves and doubles each rate, time and bandwidth that the scenario assumes, and runs the rivals again. The
/// first rival is the advised one. With `over_second`, the results include its gain over the second rival.
std::vector<Sensitivity> sensitivities(study::Runner& runner, const scenario::Scenario& scenario,
                                       const std::vector<Rival>& rivals, bool over_second, int runs);

}  // namespace elsim::advise
