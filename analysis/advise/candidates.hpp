#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/study/point.hpp"

namespace elsim::advise {

/// What `advise` may turn.
enum class Parameter : std::uint8_t { kind, payload, send_every, checkpoint_every, on_failure, spares };
inline constexpr std::array parameter_names{"redundancy.kind",  "redundancy.payload", "redundancy.send_every",
                                            "checkpoint.every", "on_failure",         "cluster.spares"};
inline const char* parameter_name(Parameter parameter) {
  return parameter_names[static_cast<std::size_t>(parameter)];
}

/// A value for each knob, as a scenario has it; empty where it is left out.
struct Candidate {
  std::array<std::string, parameter_names.size()> values;

  const std::string& operator[](Parameter parameter) const {
    return values[static_cast<std::size_t>(parameter)];
  }
  Candidate with(Parameter parameter, std::string value) const;
  /// "vanilla, state"
  std::string protection() const;
  auto operator<=>(const Candidate&) const = default;
};

struct AdviceOptions {
  std::optional<int> runs;  // of the search
  bool lossy = false;
  std::vector<int> spares;  // to try, instead of the usual counts
};

/// The settings that are worth a try in a scenario.
class CandidateSpace {
 public:
  CandidateSpace(const scenario::Scenario& scenario, AdviceOptions options);

  /// The preset `checkpoint`, with the scenario's spares.
  const Candidate& plain() const { return plain_; }
  /// The same setting under each kind of redundancy and each payload.
  std::vector<Candidate> protections(const Candidate& setting) const;
  /// For a knob from `send_every` on, in rising order and with `auto` first.
  std::vector<std::string> values(Parameter parameter, const Candidate& setting, int microbatches) const;

  /// As an item of `policies`, on one line.
  std::string policy_yaml(const Candidate& setting) const;
  std::vector<scenario::Override> changes(const Candidate& setting) const;

 private:
  AdviceOptions options_;
  Candidate plain_;
  std::string checkpoint_facts_;
  Seconds horizon_;
  std::optional<int> trace_nodes_;
};

}  // namespace elsim::advise
