#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/job/outcome.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/step/step_simulator.hpp"

namespace elsim::study {

/// A scenario file and the command line's changes to it, from which any variant can be read.
struct ScenarioSource {
  scenario::Node document;
  std::filesystem::path file;
  std::vector<scenario::Override> overrides;

  scenario::Scenario read(const std::vector<scenario::Override>& changes = {},
                          std::optional<int> run = {}) const;
};

/// One policy in one scenario. Its digests cover the resolved values and the contents of the files named.
struct Case {
  std::string name;
  std::string key;     // cases with the same key have the same runs, whatever they are called
  std::string family;  // cases of one family train the same model on the same machines, and share a StepCache
  std::string group;   // cases of one group also make the same copies, and so need the same steps
};

using job::Detail;

/// One variant of a scenario.
struct Point {
  std::vector<scenario::Override> changes;
  Fidelity fidelity = Fidelity::jump;
  Detail detail = Detail::figures;  // how much is kept of run 0
  bool random = false;              // its runs may differ
  int runs = 1;
  std::vector<Case> cases;
};

/// Runs `first` to `end` - 1 of every policy at a point.
struct RunRange {
  std::size_t point = 0;
  int first = 0;
  int end = 0;
};

/// Describes a variant. `scenario` must have been read with these `changes`.
Point point_of(const scenario::Scenario& scenario, std::vector<scenario::Override> changes,
               Fidelity fidelity = Fidelity::jump, Detail detail = Detail::figures);

/// What results say about their scenario.
struct ScenarioInfo {
  std::string name;
  std::string job;  // "7 billion parameters on 8 nodes of 8 GPUs, for 24 h"
  bool timed = false;
  std::vector<std::string> notes;
  std::string resolved;  // as JSON
};

ScenarioInfo about(const scenario::Scenario& scenario);

}  // namespace elsim::study
