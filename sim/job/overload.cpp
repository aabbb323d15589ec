#include "sim/job/overload.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sim/step/steady_state.hpp"

namespace elsim {
namespace {

constexpr double noticeable_saving = 0.02;
// A shorter interval loses less in a failure, so the shortest that comes this near the fastest step is named.
constexpr double near_fastest = 0.005;

SendCycle cycle_under(Catalog& catalog, const Placement& placement, const Protection& protection) {
  StepSimulator& steps = catalog.simulator(placement, protection);
  const SendCycle cycle = send_cycle(steps);
  steps.rest();
  return cycle;
}

Protection sending_every(Protection protection, int microbatches) {
  for (Copy& copy : protection.copies) copy.every = microbatches;
  std::ranges::fill(protection.send_every, SendEvery{microbatches, microbatches});
  return protection;
}

}  // namespace

std::optional<Overload> find_overload(Catalog& catalog, const Placement& placement,
                                      const Protection& protection) {
  if (protection.copies.empty() || protection.runs_forward) return std::nullopt;
  const auto step_under = [&](const Protection& other) {
    return cycle_under(catalog, placement, other).per_step();
  };
  const Seconds step = step_under(protection);
  const Seconds enough = step * (1 - noticeable_saving);
  if (step_under({}) > enough) return std::nullopt;

  if (protection.takes_snapshots()) {
    Protection paced = protection;
    paced.every_steps = 0;
    const SendCycle cycle = cycle_under(catalog, placement, paced);
    if (cycle.steps <= protection.every_steps || cycle.per_step() > enough) return std::nullopt;
    return Overload{step, "auto", cycle.per_step()};
  }

  const int microbatches = placement.layout().microbatches();
  int every = std::ranges::min(protection.copies, {}, &Copy::every).every;
  if (every >= microbatches) return std::nullopt;
  const Seconds fastest = step_under(sending_every(protection, microbatches));
  if (fastest > enough) return std::nullopt;
  Seconds better = step;
  while (better > fastest * (1 + near_fastest)) {
    every = std::min(2 * every, microbatches);
    better = step_under(sending_every(protection, every));
  }
  return Overload{step, fmt::format("{} microbatches", every), better};
}

std::string to_text(const Overload& overload) {
  return fmt::format("its sends overload the links: a step takes {}, and {} with send_every: {}",
                     to_text(overload.step), to_text(overload.better_step), overload.send_every);
}

}  // namespace elsim
