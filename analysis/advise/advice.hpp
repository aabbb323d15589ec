#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/advise/search.hpp"

namespace elsim::advise {

/// The advised setting with one thing changed, on the histories of the search.
struct AdviceLine {
  std::string key;
  std::vector<std::string> values;
  std::vector<Candidate> settings;
  std::vector<std::optional<study::Mean>> scores;  // nothing where a value is no candidate
  std::vector<std::size_t> near_best;              // those within 1% of the advised one's score

  /// Whether its values have an order, as intervals and counts do.
  bool is_ladder() const { return key != "redundancy" && key != parameter_name(Parameter::on_failure); }
};

/// An input of the scenario, halved and doubled.
struct Sensitivity {
  struct Side {
    std::string value;
    study::Mean score;
    std::optional<study::Mean> gain;  // nothing where plain checkpointing is the advice, or does not fit
    std::optional<std::string> overtaken_by;
  };
  std::string key;
  std::string stated;
  std::vector<Side> sides;
  double swing = 0;  // of the gain, or else the score, from the one side to the other
};

struct Advice {
  Candidate setting;
  std::string policy_yaml;
  bool changes_spares = false;
  study::ScenarioInfo scenario;  // with the advice in it
  int search_runs = 0;
  std::vector<Attempt> attempts;

  /// On fresh seeds: the advised setting first, then plain checkpointing, the runner-up and the scenario's
  /// own policies.
  study::Comparison fresh;
  std::vector<std::string> spares;  // of each of those
  std::vector<AdviceLine> lines;
  std::vector<Sensitivity> sensitivities;  // the largest swing first
  bool has_baseline = false;
  std::vector<std::string> warnings;

  const study::PolicyRuns& advised() const { return fresh.policies.at(0); }
  const study::PolicyRuns& plain() const { return fresh.policies.at(1); }
  /// Nothing if plain checkpointing does not fit.
  std::optional<study::Mean> gain() const;
  /// The fresh seeds show the gain to be above 0.
  bool confirmed() const;
  std::string verdict() const;
  /// To paste into the scenario.
  std::string yaml() const;
};

/// Throws an InputError if no setting can run. The advice points into the runner's records.
Advice advise(study::Runner& runner, const scenario::Scenario& scenario, const AdviceOptions& options);

}  // namespace elsim::advise
