#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/study/point.hpp"

namespace elsim::advise {

/// The scenario keys that `advise` searches over.
enum class Parameter : std::uint8_t {
  kind,
  payload,
  send_every,
  checkpoint_every,
  on_failure,
  spares,
  tiers,
  patience,
  evict,
  stops,
  ladder
};
inline constexpr std::array parameter_names{"redundancy.kind",
                                            "redundancy.payload",
                                            "redundancy.send_every",
                                            "checkpoint.every",
                                            "on_failure",
                                            "cluster.spares",
                                            "checkpoint.tiers",
                                            "patience",
                                            "evict",
                                            "stops",
                                            "recovery.ladder"};
/// The parameters that a policy may leave out. Each one's first value is the empty one.
inline constexpr std::array optional_parameters{Parameter::tiers, Parameter::patience, Parameter::evict,
                                                Parameter::stops, Parameter::ladder};
inline const char* parameter_name(Parameter parameter) {
  return parameter_names[static_cast<std::size_t>(parameter)];
}

/// A value for each parameter, written as in a scenario file. A parameter that is left out has an empty
/// value.
struct Candidate {
  std::array<std::string, parameter_names.size()> values;

  const std::string& operator[](Parameter parameter) const {
    return values[static_cast<std::size_t>(parameter)];
  }
  Candidate with(Parameter parameter, std::string value) const;
  /// Returns the redundancy kind and its payload, such as "vanilla with state".
  std::string protection() const;
  auto operator<=>(const Candidate&) const = default;
};

struct AdviceOptions {
  std::optional<int> runs;  // number of search runs for each candidate
  bool lossy = false;
  std::vector<int> spares;  // numbers of spares to try instead of the default ones
};

/// The candidates that are worth trying in a scenario.
class CandidateSpace {
 public:
  CandidateSpace(const scenario::Scenario& scenario, AdviceOptions options);

  /// Returns plain checkpointing: the preset `checkpoint`, with the scenario's number of spares.
  const Candidate& plain() const { return plain_; }
  /// Returns a copy of `setting` for each combination of redundancy kind and payload, valid or not.
  std::vector<Candidate> protections(const Candidate& setting) const;
  /// Returns the values to try for a parameter other than `kind` and `payload`. Intervals and counts are in
  /// ascending order, after `auto` if the parameter accepts it.
  std::vector<std::string> values(Parameter parameter, const Candidate& setting, int microbatches) const;

  /// Returns the candidate as a one-line YAML item of `policies`.
  std::string policy_yaml(const Candidate& setting) const;
  std::vector<scenario::Override> changes(const Candidate& setting) const;

 private:
  AdviceOptions options_;
  Candidate plain_;
  std::string checkpoint_facts_;
  std::map<Parameter, std::vector<std::string>> optional_values_;
  Seconds horizon_;
  std::optional<int> trace_nodes_;
};

}  // namespace elsim::advise
