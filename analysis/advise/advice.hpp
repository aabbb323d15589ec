// The computation behind `elsim advise`: search for the best candidate, confirm it on fresh seeds, and
// measure how much the result depends on the scenario's inputs.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/advise/search.hpp"

namespace elsim::advise {

/// The scores of the advised candidate as one parameter varies, on the failure histories of the search.
struct AdviceLine {
  std::string key;
  std::vector<std::string> values;
  std::vector<Candidate> settings;
  /// The score of each candidate. It is empty if the candidate is invalid, does not fit or stalls.
  std::vector<std::optional<study::Mean>> scores;
  std::vector<std::size_t> near_best;  // indices of the scores within 1% of the advised one, or above it

  /// Returns whether the values have an order, as intervals and counts do.
  bool is_ordered() const {
    return key == parameter_name(Parameter::send_every) ||
           key == parameter_name(Parameter::checkpoint_every) || key == parameter_name(Parameter::spares);
  }
};

/// The effect on the advice of halving and of doubling one input of the scenario.
struct Sensitivity {
  /// The result with the input halved (the first side) or doubled (the second).
  struct Side {
    std::string value;
    study::Mean score;
    /// The gain over plain checkpointing. It is empty if plain checkpointing is the advice, or does not fit.
    std::optional<study::Mean> gain;
    std::optional<std::string> overtaken_by;
  };
  std::string key;
  std::string stated;
  std::vector<Side> sides;
  /// The absolute difference between the two sides' gains, or between their scores if there is no gain.
  double swing = 0;
};

/// The recommended candidate and the evidence for it.
struct Advice {
  Candidate setting;
  std::string policy_yaml;
  bool changes_spares = false;
  study::ScenarioInfo scenario;  // the scenario with the advice applied
  int search_runs = 0;
  std::vector<Attempt> attempts;

  /// The confirmation runs on fresh seeds. The advised candidate comes first, then plain checkpointing, the
  /// runner-up and the scenario's own policies.
  study::Comparison fresh;
  std::vector<int> spares;  // number of spares of each policy in `fresh`
  std::vector<AdviceLine> lines;
  std::vector<Sensitivity> sensitivities;  // sorted with the largest swing first
  bool has_baseline = false;               // whether plain checkpointing fits and differs from the advice
  std::vector<std::string> warnings;

  const study::PolicyRuns& advised() const { return fresh.policies.at(0); }
  const study::PolicyRuns& plain() const { return fresh.policies.at(1); }
  /// Returns the lead in score over plain checkpointing, or nothing if plain checkpointing does not fit.
  std::optional<study::Mean> gain() const;
  /// Returns whether the runs on fresh seeds show that the gain is above 0.
  bool confirmed() const;
  std::string verdict() const;
  /// Returns the advice as YAML to paste into the scenario.
  std::string yaml() const;
};

/// Searches for the best candidate and confirms it. Throws an InputError if no candidate can run. The result
/// points into the runner's records.
Advice advise(study::Runner& runner, const scenario::Scenario& scenario, const AdviceOptions& options);

/// A named candidate, expressed as overrides of the scenario.
struct Rival {
  std::string name;
  std::vector<scenario::Override> changes;
};

/// `scenario` must have a first policy with no recovery settings of its own.
/// Halves and doubles each rate, time and bandwidth that the scenario assumes, and runs the rivals again. The
/// first rival is the advised one. With `has_baseline`, the results include its gain over the second rival.
std::vector<Sensitivity> sensitivities(study::Runner& runner, const scenario::Scenario& scenario,
                                       const std::vector<Rival>& rivals, bool has_baseline, int runs);

}  // namespace elsim::advise
