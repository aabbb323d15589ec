#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analysis/advise/candidates.hpp"
#include "analysis/study/comparison.hpp"
#include "analysis/study/runner.hpp"

namespace elsim::advise {

/// The figure that the search maximizes. It charges for spares, since free spares would always be worth
/// adding.
inline constexpr const char* advice_score = "paid_goodput";

/// A candidate that the search tried, and its score over the runs that it was given.
struct Attempt {
  Candidate setting;
  int runs = 0;
  study::Mean score;
};

/// A local search that optimizes one parameter after another. All candidates meet the same failure histories.
class CandidateSearch {
 public:
  /// `runner` and `space` must outlive the search.
  CandidateSearch(study::Runner& runner, const CandidateSpace& space) : runner_(&runner), space_(&space) {}

  /// Sets the number of runs for each candidate. The default aims at 200 failures in all, with 10 to 400
  /// runs. A scenario with nothing random gets one run.
  void choose_runs(std::optional<int> runs);
  int runs() const { return runs_; }
  /// Returns the fewer runs that decide between candidates where a rough answer will do.
  int rough_runs() const { return std::min(runs_, std::max(runs_ / 3, 3)); }
  /// Runs the search. Returns the best candidate for each redundancy kind and payload, best first.
  std::vector<Candidate> finalists();

  /// Returns plain checkpointing with the number of spares that suits it best.
  Candidate baseline();

  /// Returns a copy of `setting` for each value of the parameter.
  std::vector<Candidate> line(const Candidate& setting, Parameter parameter);
  /// Simulates each valid candidate until it has at least `runs` runs.
  void evaluate(const std::vector<Candidate>& settings, int runs);
  /// Returns the first `runs` runs of a candidate that has been evaluated, or nothing if the candidate is
  /// invalid, does not fit or stalls.
  std::optional<study::PolicyRuns> result(const Candidate& setting, int runs);
  /// Returns the score of `best` on all its runs, plus the candidate's lead over it on the runs that both
  /// have had. The result is empty if `result` is.
  std::optional<study::Mean> score_beside(const Candidate& setting, const Candidate& best);
  std::vector<Attempt> attempts();

 private:
  // These two are differences in score. A candidate is dropped once it is `hopeless_gap` behind, and must
  // gain `worthwhile_gain` to replace another.
  static constexpr double hopeless_gap = 0.01;
  static constexpr double worthwhile_gain = 0.00005;
  struct Entry {
    std::optional<study::Point> point;
    int runs = 0;
  };
  /// Candidates that compete with each other. The first is the incumbent.
  using Contest = std::vector<Candidate>;
  /// Which values are tried: all, every other interval on fewer runs, or all but the distant numbers of
  /// spares.
  enum class Reach : std::uint8_t { all, coarse, near };

  /// Returns the runs of a race's first round.
  int first_runs() const { return std::max(runs_ / 10, 1); }
  Entry& entry(const Candidate& setting);
  std::vector<std::string> values_for(const Candidate& setting, Parameter parameter);
  std::vector<Candidate> starts(const Candidate& setting);
  bool is_known_to_lose(const Candidate& challenger, const Candidate& incumbent);
  Contest contest_for(const Candidate& setting, const std::vector<Parameter>& parameters, Reach reach);
  bool improve(std::vector<Candidate>& settings, const std::vector<Parameter>& parameters, Reach reach);
  void improve_where(std::vector<Candidate>& settings, Parameter parameter,
                     const std::function<bool(const Candidate&)>& applies);
  bool has_rare_losses(const Candidate& setting, int runs);
  void keep_best(Contest& contest, int runs, std::size_t most, double least_lead);
  Candidate winner(const Contest& contest, int runs);
  Candidate with_safe_interval(const Candidate& setting);
  std::vector<Candidate> take_too_costly(std::vector<Candidate>& settings);
  void rank(std::vector<Candidate>& settings);
  std::size_t contenders(const std::vector<Candidate>& ranked);

  study::Runner* runner_;
  const CandidateSpace* space_;
  std::map<Candidate, Entry> entries_;
  int runs_ = 1;
};

}  // namespace elsim::advise
