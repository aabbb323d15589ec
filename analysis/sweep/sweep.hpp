#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"
#include "analysis/study/tolerance.hpp"

namespace elsim::sweep {

/// A key of the scenario, and the values that it takes in turn.
struct Dimension {
  std::string key;
  std::vector<std::string> values;  // as the user wrote them
};

struct ShardNumber {
  int index = 0;
  int count = 1;
};

/// A grid of scenarios. With the runs, it is all that the results are made from.
struct Sweep {
  study::ScenarioInfo about;  // of the first point
  std::vector<Dimension> dimensions;
  std::vector<std::string> shown;    // the columns that tables and plots show
  std::vector<study::Point> points;  // the last dimension changes fastest
  study::Tolerance tolerance;
  ShardNumber shard;
  std::vector<study::RunRange> ranges;  // of this shard

  /// Which value each dimension has at the point.
  std::vector<std::size_t> place_of(std::size_t point) const;
  std::vector<std::string> values_at(std::size_t point) const;
  /// "cluster.spares=1, failures.node_mtbf=24h"
  std::string name_of(std::size_t point) const;
  /// In the order that they first appear, which gives them their colours.
  std::vector<std::string> policy_names() const;
  std::vector<study::Column> shown_columns() const;
};

/// One for each point. The sweep must be whole.
std::vector<study::Comparison> compare_points(const Sweep& sweep, const study::Records& records);
/// The policy of that name, if it is there and has runs.
const study::PolicyRuns* find_series(const study::Comparison& comparison, const std::string& name);
/// Who wins how often, in a line.
std::string sweep_verdict(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);

}  // namespace elsim::sweep
