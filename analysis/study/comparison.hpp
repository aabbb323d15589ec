#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/point.hpp"
#include "analysis/study/record_lines.hpp"

namespace elsim::study {

/// The runs of one policy. It points into the records that it was taken from.
struct PolicyRuns {
  std::string name;
  const PolicyStart* start = nullptr;
  std::vector<const RunRecord*> runs;  // none if it is infeasible
  const RunLog* run_log = nullptr;     // of the first, if it was kept

  /// Shares of time are `weighted` by it, or a policy would gain by having its bad runs take long.
  std::vector<double> sample(Column column) const;
  Mean mean(Column column) const { return mean_of(sample(column)); }
  double goodput() const { return mean(Figure::goodput).value; }
  /// What it has more of than the other, run by run.
  Mean lead_over(const PolicyRuns& other, Column column = Figure::goodput) const;
  /// Why the first run that stalled did.
  std::optional<std::string> stalled() const;
  /// The time by which that share of the runs has finished; nothing if too many never do.
  std::optional<Seconds> finish(double share) const;
  /// The share of its recoveries that live memory could not serve; nothing if it had none, or never tries.
  std::optional<double> fallback_rate() const;
  /// The mean share of its time in these columns together.
  double share_in(std::initializer_list<Column> columns) const;
  /// The share of its time that it gained in layouts which beat its first one on no more nodes.
  double layout_gain() const;
  /// Says so, and which keys to change, if that gain is noticeable.
  std::optional<std::string> gain_by_losing() const;
  /// Nothing without tokens.
  std::optional<double> cost_per_billion_tokens() const;
};

/// Policies that met the same histories.
struct Comparison {
  std::vector<PolicyRuns> policies;
  int runs = 1;
  bool random = false;
};

/// The records must have runs `first` to `end` - 1.
Comparison compare(const Point& point, const Records& records, int end, int first = 0);

std::vector<std::string> names_in(const Comparison& comparison);

/// What the user should know before trusting it, policy by policy.
std::vector<std::string> warnings_of(const Comparison& comparison);

}  // namespace elsim::study
