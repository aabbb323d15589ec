#include "sim/step/step_simulator.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/step/executor.hpp"

namespace elsim::inline step {

StepSimulator::StepSimulator(Placement placement, ReplicationPlan replication, Fidelity fidelity)
    : placement_(std::move(placement)), replication_(std::move(replication)), fidelity_(fidelity) {}

StepSimulator::Staged StepSimulator::stage(const Backlog& backlog, const StepStart& start,
                                           const SlowNodes& slow) {
  StepNetwork::Transfers transfers{};
  for (const Channel channel : channels) {
    if (!backlog[channel].idle()) transfers[channel] = &transfers_[backlog[channel].transfer];
  }
  const bool first = !topology_;
  if (!topology_) topology_ = StepTopology::build(placement_, replication_, fidelity_, graph_);
  const std::tuple key(backlog[copy_channel].transfer, backlog[checkpoint_channel].transfer, start.refetch,
                       slow);
  const StepNetwork& network = networks_.try_emplace(key, *topology_, slow, transfers, start).first->second;
  const std::pair wanted(&network, start.microbatch);
  if (first && start == StepStart{} && slow.empty() && network.folding() == topology_->folding) {
    static_cast<Wiring&>(graph_.graph) = network.wiring();
  } else if (staged_ != wanted) {
    graph_ = network.build(start);
  }
  staged_ = wanted;
  return {graph_, network.environment(graph_, backlog), network.folding()};
}

void StepSimulator::release_graph() {
  graph_ = {};
  staged_ = {};
}

InFlight StepSimulator::begin(const Background& transfer) {
  const auto known = std::ranges::find(transfers_, transfer) - transfers_.begin();
  if (known == std::ssize(transfers_)) transfers_.push_back(transfer);
  return in_phase(transfer, static_cast<int>(known), 0);
}

StepResult StepSimulator::step(const Backlog& backlog, const StepStart& start, const SlowNodes& slow) {
  if (fidelity_ == Fidelity::jump && start == StepStart{}) {
    if (std::optional<StepResult> steady = steady_step(backlog, slow)) return *std::move(steady);
  }
  return result_of({backlog, start, std::nullopt, slow});
}

StepResult StepSimulator::wait(const Backlog& backlog, Channel channel, const SlowNodes& slow) {
  return result_of({backlog, {}, channel, slow});
}

/// As long as no background leg ends, a step does not depend on how much is left of each leg. All steps with
/// the same running legs therefore share one cached result, in which those legs start from their full
/// amounts. Returns nothing if a leg would end during this step.
std::optional<StepResult> StepSimulator::steady_step(const Backlog& backlog, const SlowNodes& slow) {
  StepKey key{backlog, {}, std::nullopt, slow};
  const Backlog& fresh = key.backlog;
  for (InFlight& flight : key.backlog) {
    for (std::size_t leg = 0; leg < flight.left.size(); ++leg) {
      if (flight.left[leg] > 0)
        flight.left[leg] = transfers_[flight.transfer].phases[flight.phase][leg].amount;
    }
  }
  StepResult step_result = result_of(key);
  step_result.repeats = std::numeric_limits<std::int64_t>::max();
  for (const Channel channel : channels) {
    InFlight& after = step_result.backlog[channel];
    if (after.transfer != backlog[channel].transfer || after.phase != backlog[channel].phase)
      return std::nullopt;
    for (std::size_t leg = 0; leg < after.left.size(); ++leg) {
      const std::int64_t left = backlog[channel].left[leg];
      const std::int64_t moved = fresh[channel].left[leg] - after.left[leg];
      if (moved > 0) step_result.repeats = std::min(step_result.repeats, (left - 1) / moved);
      after.left[leg] = left - moved;
    }
  }
  if (step_result.repeats == 0) return std::nullopt;
  return step_result;
}

StepResult StepSimulator::result_of(const StepKey& key) {
  if (fidelity_ == Fidelity::exact) return simulate(key);
  auto known = results_.find(key);
  if (known == results_.end()) known = results_.emplace(key, simulate(key)).first;
  return known->second;
}

Execution StepSimulator::execute_wait(const StepKey& key) const {
  Fabric fabric = placement_.fabric();
  fabric.set_slow(key.slow);
  std::array<Background, channels.size()> transfers;
  for (const Channel channel : channels) {
    if (!key.backlog[channel].idle()) transfers[channel] = transfers_[key.backlog[channel].transfer];
    for (std::vector<Leg>& phase : transfers[channel].phases) {
      for (Leg& leg : phase) fabric.slow_down(leg.route);
    }
  }
  const StepNetwork::Transfers slowed{&transfers[copy_channel], &transfers[checkpoint_channel]};
  return execute({}, {slowed, key.backlog, no_task, key.awaited});
}

StepResult StepSimulator::simulate(const StepKey& key) {
  StepResult step_result;
  Execution run;
  if (key.awaited) {
    run = execute_wait(key);
  } else {
    const Staged staged = stage(key.backlog, key.start, key.slow);
    run = execute(staged.step.graph, staged.environment);
    if (!staged.step.on_classes.empty())
      step_result.coverage = std::make_shared<Coverage>(staged.step, run.ends);
  }
  step_result.duration = to_time(run.duration);
  step_result.backlog = std::move(run.backlog);
  if (!key.awaited)
    step_result.duration = std::max(step_result.duration, Time{1});  // A step must advance the clock.
  for (const Channel channel : channels) {
    if (const std::optional<Seconds> at = run.commits[channel]) step_result.commits[channel] = to_time(*at);
  }
  return step_result;
}

Backlog extrapolate(const Backlog& before, Backlog after, std::int64_t steps) {
  if (steps == 1) return after;
  for (const Channel channel : channels) {
    std::vector<std::int64_t>& left = after[channel].left;
    for (std::size_t leg = 0; leg < left.size(); ++leg)
      left[leg] -= (steps - 1) * (before[channel].left[leg] - left[leg]);
  }
  return after;
}

}  // namespace elsim::inline step
