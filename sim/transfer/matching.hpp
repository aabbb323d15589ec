#pragma once

#include <cstdint>
#include <vector>

namespace elsim::transfer {

/// The weight of pairing a left vertex with a right vertex, or a left group with a right group.
struct Pairing {
  int left = 0;
  int right = 0;
  std::int64_t weight = 0;
};

/// A maximum-weight bipartite matching problem. Any member of a left group may pair with any member of a
/// right group, at the weight that `groups` gives for those two groups. This avoids listing every pair of
/// replicas.
struct MatchingProblem {
  std::vector<int> left_groups;  // The group of each left vertex, or -1 if it has none.
  std::vector<int> right_groups;
  std::vector<Pairing> groups;
  std::vector<Pairing> members;  // Individual pairs that weigh more than their groups do.
};

struct Matching {
  std::vector<int> right;  // The partner of each left vertex, or -1 if it has none.
  std::int64_t weight = 0;
};

/// Returns a matching of maximum weight. Among equal matchings, it prefers one that keeps the members in
/// order.
Matching best_matching(const MatchingProblem& problem);

}  // namespace elsim::transfer
