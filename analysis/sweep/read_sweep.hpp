#pragma once

#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// What the command line adds to the scenario's `sweep` block.
struct SweepFlags {
  std::vector<std::string> vary;  // each of the form "KEY=a,b,c"
  std::vector<std::string> show;
  Fidelity fidelity = Fidelity::jump;
};

/// Reads the sweep and all its points, so that a bad value is rejected before anything runs. It leaves
/// `ranges` empty.
Sweep read_sweep(const study::ScenarioSource& source, const SweepFlags& flags);

/// Returns the swept keys that make no difference to any policy.
std::vector<std::string> idle_keys(const Sweep& sweep);

}  // namespace elsim::sweep
