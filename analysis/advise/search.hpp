#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/advise/candidates.hpp"
#include "analysis/study/comparison.hpp"
#include "analysis/study/runner.hpp"

namespace elsim::advise {

/// Spares would always pay if they were free.
inline constexpr study::Figure advice_score = study::Figure::paid_goodput;

/// A setting, and its score on the histories that it got before it was dropped.
struct Attempt {
  Candidate setting;
  int runs = 0;
  study::Mean score;
};

/// Turns one knob after the other, on the same histories for every setting.
class CandidateSearch {
 public:
  /// Both must outlive it.
  CandidateSearch(study::Runner& runner, const CandidateSpace& space) : runner_(&runner), space_(&space) {}

  /// Without a number, as many as it takes to meet a fair number of failures.
  void choose_runs(std::optional<int> runs);
  int runs() const { return runs_; }
  /// The best setting for each kind of redundancy and payload, the best of them first.
  std::vector<Candidate> finalists();

  /// Plain checkpointing, with as many spares as suit it best.
  Candidate baseline();

  /// The setting with each value of the knob.
  std::vector<Candidate> line(const Candidate& setting, Parameter parameter);
  /// Gives each that the scenario takes at least so many runs.
  void evaluate(const std::vector<Candidate>& settings, int runs);
  /// Nothing for one that the scenario refuses, that does not fit or that stalls. It must have been
  /// evaluated.
  std::optional<study::PolicyRuns> result(const Candidate& setting, int runs);
  std::vector<Attempt> attempts();

 private:
  struct Entry {
    std::optional<study::Point> point;
    int runs = 0;
  };
  /// The first is the one to beat.
  using Heat = std::vector<Candidate>;

  Entry& entry(const Candidate& setting);
  std::vector<Candidate> starts(const Candidate& setting);
  bool improve(std::vector<Candidate>& settings, const std::vector<Parameter>& parameters, bool coarse);
  void thin(Heat& heat, int runs);
  Candidate winner(const Heat& heat);
  Candidate insured(const Candidate& setting);
  void rank(std::vector<Candidate>& settings);

  study::Runner* runner_;
  const CandidateSpace* space_;
  std::map<Candidate, Entry> entries_;
  int runs_ = 1;
};

}  // namespace elsim::advise
