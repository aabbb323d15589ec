#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"
#include "analysis/study/tolerance.hpp"

namespace elsim::sweep {

/// A swept key of the scenario, and the values that it takes.
struct Dimension {
  std::string key;
  std::vector<std::string> values;  // the values as the user wrote them
  bool follows = false;  // it changes together with the dimension before it, and so is no axis of the grid
};

struct ShardNumber {
  int index = 0;
  int count = 1;
};

/// A grid of scenario variants, each of which is called a point. A sweep's results are computed from this and
/// the recorded runs alone.
struct Sweep {
  study::ScenarioInfo about;  // describes the first point
  std::vector<Dimension> dimensions;
  std::vector<std::string> shown;    // the columns that tables and plots show
  std::vector<study::Point> points;  // ordered with the last dimension changing fastest
  study::Tolerance tolerance;
  ShardNumber shard;
  std::vector<study::RunRange> ranges;  // the runs that belong to this shard

  /// Returns, for each dimension, the index of its value at the point.
  std::vector<std::size_t> place_of(std::size_t point) const;
  std::vector<std::string> values_at(std::size_t point) const;
  /// Names a point by its values: "cluster.spares=1, failures.node_mtbf=24h".
  std::string name_of(std::size_t point) const;
  /// Returns the policies' names in order of first appearance, which determines their colours.
  std::vector<std::string> policy_names() const;
  std::vector<study::Column> shown_columns() const;
};

/// Returns a comparison for each point. The sweep must be complete, and not one shard.
study::Comparisons compare_points(const Sweep& sweep, const study::Records& records);

/// Returns one line that says how many points each policy wins.
std::string sweep_verdict(const Sweep& sweep, const study::Comparisons& comparisons);

/// What the command line adds to the scenario's `sweep` block.
struct SweepFlags {
  std::vector<std::string> vary;  // each of the form "KEY=a,b,c"
  std::vector<std::string> show;
  Fidelity fidelity = Fidelity::jump;
  std::vector<std::pair<std::string, std::string>>
      with;  // each `--with`, and the `--vary` before it if there is one
};

/// Reads the sweep and all its points, so that a bad value is rejected before anything runs. It leaves
/// `ranges` empty.
Sweep read_sweep(const study::ScenarioSource& source, const SweepFlags& flags);

/// Returns the swept keys that make no difference to any policy.
std::vector<std::string> idle_keys(const Sweep& sweep);

}  // namespace elsim::sweep
