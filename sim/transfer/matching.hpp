#pragma once

#include <cstdint>
#include <vector>

namespace elsim::transfer {

/// What it is worth to pair one of the left with one of the right.
struct Pairing {
  int left = 0;
  int right = 0;
  std::int64_t worth = 0;
};

/// Any member of a group on the left may pair with any member of a group on the right, for what `groups` says
/// of the two. That spares listing every pair of replicas.
struct MatchingProblem {
  std::vector<int> left_groups;  // by member; -1 is none
  std::vector<int> right_groups;
  std::vector<Pairing> groups;
  std::vector<Pairing> members;  // pairs that are worth more than their groups
};

struct Matching {
  std::vector<int> right;  // for each of the left, or -1
  std::int64_t worth = 0;
};

/// A matching of the greatest worth. Of those, one in which the members keep their order.
Matching best_matching(const MatchingProblem& problem);

}  // namespace elsim::transfer
