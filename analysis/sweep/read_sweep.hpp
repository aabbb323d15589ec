#pragma once

#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// What the command line adds to the scenario's `sweep` block.
struct SweepFlags {
  std::vector<std::string> vary;  // "KEY=a,b,c"
  std::vector<std::string> show;
  Fidelity fidelity = Fidelity::jump;
};

/// Reads every point, so that a bad value is refused before anything runs. It has no ranges yet.
Sweep read_sweep(const study::ScenarioSource& source, const SweepFlags& flags);

/// The keys that make no difference to any policy.
std::vector<std::string> idle_keys(const Sweep& sweep);

}  // namespace elsim::sweep
