#include "sim/planner/overload.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "sim/step/steady_state.hpp"

namespace elsim::planner {
namespace {

constexpr double noticeable_saving = 0.02;
// A shorter interval loses less work in a failure, so the suggestion is the shortest interval whose step time
// is within this fraction of the fastest.
constexpr double near_fastest = 0.005;

}  // namespace

std::optional<Overload> find_overload(StepCache& step_cache, const Placement& placement,
                                      const ReplicationPlan& replication) {
  if (replication.copies.empty() || replication.runs_forward) return std::nullopt;
  const auto step_under = [&](const ReplicationPlan& other) {
    return step_cache.send_cycle(placement, other).per_step();
  };
  const Seconds step = step_under(replication);
  const Seconds enough = step * (1 - noticeable_saving);
  if (step_under({}) > enough) return std::nullopt;

  if (replication.takes_snapshots()) {
    ReplicationPlan paced = replication;
    paced.every_steps = 0;
    const SendCycle cycle = step_cache.send_cycle(placement, paced);
    if (cycle.steps <= replication.every_steps || cycle.per_step() > enough) return std::nullopt;
    return Overload{step, "auto", cycle.per_step()};
  }

  const int microbatches = placement.layout().microbatches();
  int every = std::ranges::min(replication.copies, {}, &Copy::every).every;
  if (every >= microbatches) return std::nullopt;
  const Seconds fastest = step_under(replication.sending_every(microbatches));
  if (fastest > enough) return std::nullopt;
  Seconds better = step;
  while (better > fastest * (1 + near_fastest)) {
    every = std::min(2 * every, microbatches);
    better = step_under(replication.sending_every(every));
  }
  return Overload{step, fmt::format("{} microbatches", every), better};
}

std::optional<int> shortest_free_interval(StepCache& step_cache, const Placement& placement,
                                          const ReplicationPlan& replication) {
  if (!replication.sends_gradients() || replication.runs_forward) return std::nullopt;
  const auto step_at = [&](int every) {
    return step_cache.send_cycle(placement, replication.sending_every(every)).per_step();
  };
  int every = placement.layout().microbatches();
  const Seconds enough = step_at(every) * (1 + near_fastest);
  const auto halved = [](int count) {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(count - 1)));
  };
  while (every > 1 && step_at(halved(every)) <= enough) every = halved(every);
  return every;
}

std::string to_text(const Overload& overload) {
  return fmt::format("its sends overload the links: a step takes {}, and {} with send_every: {}",
                     to_text(overload.step), to_text(overload.better_step), overload.send_every);
}

}  // namespace elsim::planner
