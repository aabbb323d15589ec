#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/layout/placement.hpp"

namespace elsim::policies {

/// The failure domain that a copy must not share with its source.
enum class Across : std::uint8_t { node, rack };
enum class Towards : std::int8_t { previous = -1, next = 1 };

/// Finds a worker's neighbours. The ring runs over the stages of its pipeline; where that would leave a copy
/// on its source's node (or rack), it runs over the nodes (or racks) instead.
class Ring {
 public:
  Ring(const Placement& placement, Across across);

  /// Returns GPUs to hold the worker's copy, such that each piece lies on another node than its source and
  /// than the copy on `taken`. Returns nothing if the job has too few nodes for that.
  std::optional<std::vector<Place>> holders(const Worker& worker, Towards towards,
                                            const std::vector<Place>& taken = {}) const;

 private:
  int domain(int node) const;
  const Worker& next_stage(const Worker& worker, Towards towards) const;
  std::vector<Place> neighbours(const Worker& worker, Towards towards) const;
  bool apart(const Worker& worker, const std::vector<Place>& holders, const std::vector<Place>& taken) const;

  const Placement* placement_;
  std::vector<std::vector<int>> racks_;  // the nodes of each rack, if copies must and can leave their rack
  bool over_stages_ = true;
};

}  // namespace elsim::policies
