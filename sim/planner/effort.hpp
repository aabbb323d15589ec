#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "sim/planner/layout_candidate.hpp"

// How far the search for layouts relies on its forecasts, and what it learns about their errors.

namespace elsim::planner {

/// A layout that is within this fraction of the fastest one is as good. Forecasts are optimistic, so a layout
/// whose forecast is that close to a simulated step time is not worth simulating.
inline constexpr double negligible_gain = 0.003;

/// Returns the number of passes that a simulation of one replica takes. With ZeRO 2 and 3, each layer is a
/// pass of its own.
inline double passes_in(const Workload& workload, const Layout& layout) {
  const int chunks = layout.stage_count() * layout.options.chunks;
  return 2.0 * layout.microbatches() * (layout.options.zero >= 2 ? workload.model->layers() : chunks);
}

/// How far a search trusts its forecasts.
struct Effort {
  /// Polishing is a local search that moves single layers between stages. To order its queue, the search
  /// assumes that polishing gains at most this fraction of the step time.
  double polish_gain = 0;
  /// If set, the search allows for a layout that beats its forecast by this fraction more than any has so
  /// far.
  std::optional<double> pessimism;
  int trials = 0;               // The fewest simulations that the search is allowed.
  double trust = 1;             // At first, no layout is expected to be faster than its bound times this.
  double descent_passes = 3e5;  // The passes that a descent from the search's best layouts may simulate.
};
inline constexpr Effort usual_effort{0.05, std::nullopt, 0};

// Forecasts are a poor guide where traffic fills the links. A job takes that to be so if its policy's traffic
// adds the first of these to a step. `elsim plan` has more time, and needs only the second.
inline constexpr double heavy_traffic = 0.05;
inline constexpr double some_traffic = 0.005;
inline constexpr Effort heavy_traffic_effort{0.25, 0.04, 60};

/// The effort of `elsim plan` after a first search that was allowed that many simulations.
constexpr Effort utmost_effort(int trials) { return {0.25, 0.05, 8 * trials, 0.95, 2e6}; }

/// Forecasts err alike for layouts with the same kinds of traffic. This remembers by how much, at the least.
class Families {
 public:
  void note(const ParallelDegrees& degrees, double optimism) {
    Family& family = families_[key_of(degrees)];
    family.optimism = family.count++ == 0 ? optimism : std::min(family.optimism, optimism);
  }
  /// Returns the least ratio of a simulated step to its forecast in the family, or 1 if few have been
  /// simulated.
  double optimism(const ParallelDegrees& degrees) const {
    constexpr int fewest = 12;
    const auto found = families_.find(key_of(degrees));
    return found == families_.end() || found->second.count < fewest ? 1 : found->second.optimism;
  }

 private:
  using Key = std::tuple<int, int, bool>;
  struct Family {
    int count = 0;
    double optimism = 1;
  };
  static Key key_of(const ParallelDegrees& degrees) {
    return {std::min(degrees.chunks, 3), std::max(degrees.zero, 1), degrees.pp <= 2};
  }

  std::map<Key, Family> families_;
};

}  // namespace elsim::planner
