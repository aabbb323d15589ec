#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/point.hpp"
#include "analysis/study/records.hpp"

namespace elsim::study {

/// The runs of one policy. It points into the records that it was taken from.
struct PolicyRuns {
  std::string name;
  const PolicyStart* start = nullptr;
  std::vector<const RunRecord*> runs;  // empty if the policy is infeasible
  const RunLog* run_log = nullptr;     // the log of the first run, if it was kept

  /// Returns the column's value in each run. Shares of time are weighted by elapsed time (see `weighted`),
  /// because a plain mean would favour a policy whose bad runs take long.
  std::vector<double> sample(Column column) const;
  Mean mean(Column column) const { return mean_of(sample(column)); }
  double goodput() const { return mean("goodput").value; }
  /// Returns the mean of a column of seconds as text.
  std::string mean_time(Column column) const { return to_text(Seconds{mean(column).value}); }
  /// Returns whether the policy starts, never stalls and keeps the optimizer's state.
  bool can_win() const { return !runs.empty() && !start->lossy && !stalled(); }
  /// Returns the mean of this policy's value minus the other's, paired run by run.
  Mean lead_over(const PolicyRuns& other, Column column = "goodput") const;
  /// Returns the reason of the first run that stalled, if any did.
  std::optional<std::string> stalled() const;
  /// Returns the time by which `share` of the runs have finished, or nothing if too many stall.
  std::optional<Seconds> finish(double share) const;
  /// Returns the fraction of recoveries that live memory could not serve. Returns nothing if there were no
  /// recoveries, or if the policy never recovers from memory.
  std::optional<double> fallback_rate() const;
  /// Returns the fraction of the elapsed time that these columns take together.
  double share_in(std::initializer_list<Column> columns) const;
  /// Returns the fraction of the elapsed time that was gained in layouts which are faster than the first one
  /// and use no more nodes.
  double layout_gain() const;
  /// Returns a warning that names the layout keys to change, if `layout_gain` is noticeable.
  std::optional<std::string> gain_by_losing() const;
  /// Returns nothing if no tokens were trained.
  std::optional<double> cost_per_billion_tokens() const;
};

/// The runs of several policies on the same failure histories.
struct Comparison {
  std::vector<PolicyRuns> policies;
  int runs = 1;
  bool random = false;
};

using Comparisons = std::vector<Comparison>;

/// Collects runs `first` to `end` - 1 of each policy at the point. The records must contain them.
Comparison compare(const Point& point, const Records& records, int end, int first = 0);

std::vector<std::string> names_in(const Comparison& comparison);

/// Returns each policy's warnings, which the user should read before trusting the comparison.
std::vector<std::string> warnings_of(const Comparison& comparison);

}  // namespace elsim::study
