#include "sim/planner/split.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace elsim::planner {
namespace {

// In a long pipeline that fits in memory, polishing takes layers only from the two end stages and from this
// many of the slowest other stages.
constexpr int inner_donors = 3;
constexpr double least_gain = 1e-4;

/// Sets `guesses` to the most layers, up to `layers`, that the stage can hold under each recomputation mode.
/// On entry it holds a neighbouring stage's values, as a starting point.
void find_capacities(const Forecaster& forecaster, int stage, int layers, std::vector<int>& guesses) {
  const std::span choices = forecaster.stages()[stage].choices;
  guesses.resize(choices.size(), layers / static_cast<int>(forecaster.stages().size()));
  for (std::size_t choice = 0; choice < choices.size(); ++choice) {
    const auto holds = [&](int count) {
      return count < 0 || forecaster.holds(stage, count, *choices[choice]);
    };
    int& most = guesses[choice];
    while (most >= 0 && !holds(most)) --most;
    while (most < layers && holds(most + 1)) ++most;
  }
}

/// Returns the stages from which polishing may take a layer.
std::vector<int> donors_of(const Forecaster& forecaster, const Draft& draft) {
  const std::vector<Seconds> times = forecaster.stage_times();
  std::vector<int> stages = numbers_below(times.size());
  if (std::ssize(stages) > inner_donors + 2 && draft.forecast.fits()) {
    std::stable_sort(stages.begin() + 1, stages.end() - 1, [&](int a, int b) { return times[a] > times[b]; });
    stages.erase(stages.begin() + 1 + inner_donors, stages.end() - 1);
  }
  std::erase_if(stages, [&](int stage) {
    return draft.candidate.stages[stage].layers <= draft.candidate.fewest_layers(stage);
  });
  return stages;
}

}  // namespace

std::optional<Draft> balanced_split(Forecaster& forecaster, const ParallelDegrees& degrees, int layers) {
  LayoutCandidate candidate(degrees);
  // In a good split, no stage has much more than three times its share of the layers.
  const int most = std::min(layers, 3 * static_cast<int>(layers / degrees.length()) + 2);
  std::vector<std::vector<int>> capacities(degrees.pp);
  int left = layers;
  int room = 0;
  for (int stage = 0; stage < degrees.pp; ++stage) {
    if (stage > 0) capacities[stage] = capacities[stage - 1];
    find_capacities(forecaster, stage, most, capacities[stage]);
    left -= candidate.stages[stage].layers = candidate.fewest_layers(stage);
    room += capacities[stage].back();
    if (capacities[stage].back() + 1 < candidate.fewest_layers(stage)) return std::nullopt;
  }
  if (room + 1 + degrees.pp / 4 < layers) return std::nullopt;

  // Each layer goes to the stage where it overflows memory least. On a tie, it goes to the stage that would
  // be fastest with it.
  using Bid = std::tuple<int, Seconds, int>;
  std::priority_queue<Bid, std::vector<Bid>, std::greater<>> bids;
  const auto bid = [&](int stage) {
    const int count = candidate.stages[stage].layers + 1;
    std::size_t choice = 0;
    while (count > capacities[stage][choice] && choice + 1 < capacities[stage].size()) ++choice;
    bids.emplace(std::max(count - capacities[stage][choice], 0),
                 forecaster.time_of(stage, count, *forecaster.stages()[stage].choices[choice]), stage);
  };
  for (int stage = 0; stage < degrees.pp; ++stage) bid(stage);
  for (; left > 0; --left) {
    const int stage = std::get<2>(bids.top());
    bids.pop();
    ++candidate.stages[stage].layers;
    bid(stage);
  }
  const Forecast forecast = forecaster.forecast(candidate);
  return Draft{std::move(candidate), forecast};
}

bool move_one_layer(Forecaster& forecaster, Draft& draft) {
  LayoutCandidate candidate = draft.candidate;
  candidate.even = false;
  forecaster.fit(candidate);
  bool improved = false;
  for (const int from : donors_of(forecaster, draft)) {
    for (int to = 0; to < candidate.degrees.pp; ++to) {
      if (to == from) continue;
      --candidate.stages[from].layers;
      ++candidate.stages[to].layers;
      if (forecaster.fit(candidate) <= draft.forecast.excess) {
        const Forecast forecast = forecaster.forecast(candidate);
        if (forecast < Forecast{draft.forecast.excess, draft.forecast.step * (1 - least_gain)}) {
          draft = {candidate, forecast};
          improved = true;
        }
      }
      ++candidate.stages[from].layers;
      --candidate.stages[to].layers;
    }
  }
  return improved;
}

}  // namespace elsim::planner
