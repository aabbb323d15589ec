#pragma once

#include <string>
#include <vector>

#include "analysis/advise/advice.hpp"

namespace elsim::advise {

/// A setting under a name, as changes to the scenario.
struct Rival {
  std::string name;
  std::vector<scenario::Override> changes;
};

/// Halves and doubles each rate, time and bandwidth that the scenario has to assume. The first rival is the
/// advised one; with `over_second`, its gain is taken over the second.
std::vector<Sensitivity> sensitivities(study::Runner& runner, const scenario::Scenario& scenario,
                                       const std::vector<Rival>& rivals, bool over_second, int runs);

}  // namespace elsim::advise
