#include "sim/step/step_simulator.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/layout/tp_symmetry.hpp"
#include "sim/step/executor.hpp"

namespace elsim::inline step {

namespace {

// A long study keeps meeting new steps, so these caches are emptied when they reach a limit.
constexpr std::size_t most_networks = 1000;
constexpr std::size_t most_results = 50'000;

std::shared_ptr<const Coverage> coverage_of(const StepGraph& step, const Folding& folding,
                                            const Execution& run) {
  return step.on_classes.empty() ? nullptr : std::make_shared<Coverage>(step, folding, run.ends);
}

/// Returns the slow nodes in each part of a step, with the time at which that part begins.
std::vector<std::pair<Time, SlowNodes>> parts_of(const Speeds& speeds) {
  std::vector<std::pair<Time, SlowNodes>> parts = speeds.changes;
  parts.insert(parts.begin(), {Time{}, speeds.slow});
  return parts;
}

/// A step has taken a transfer from `before` to `after`. Returns how many such steps could follow each other
/// from `flight` before one of its legs ends.
std::int64_t steps_within(const InFlight& flight, const InFlight& before, const InFlight& after) {
  if (after.transfer != before.transfer || after.phase != before.phase) return 0;
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  for (std::size_t leg = 0; leg < after.left.size(); ++leg) {
    if (const std::int64_t moved = before.left[leg] - after.left[leg]; moved > 0)
      steps = std::min(steps, (flight.left[leg] - 1) / moved);
  }
  return steps;
}

}  // namespace

StepSimulator::StepSimulator(Placement placement, ReplicationPlan replication, Fidelity fidelity)
    : placement_(std::move(placement)),
      replication_(std::move(replication)),
      fidelity_(fidelity),
      lean_placement_(
          placement_.with_twins(fidelity == Fidelity::jump ? twin_gpus(placement_, replication_) : 1)) {}

StepTopology& StepSimulator::topology() {
  if (topology_) return *topology_;
  StepGraph step;
  StepTopology& topology = topology_.emplace(lean_placement_, replication_, fidelity_, jumps(), step);
  graphs_.add({topology.folding(), {}, {}, jumps()}, std::move(step));
  return topology;
}

const StepNetwork& StepSimulator::network(const Backlog& backlog, const StepStart& start,
                                          const SlowNodes& slow) {
  std::array<int, channels.size()> numbers{};
  std::ranges::transform(backlog, numbers.begin(), &InFlight::transfer);
  const std::tuple key(numbers, start.refetch, slow);
  if (const auto known = networks_.find(key); known != networks_.end()) return known->second;
  if (networks_.size() == most_networks) {
    networks_.clear();
    graphs_.clear();
  }
  return networks_.try_emplace(key, topology(), slow, transfers_of(backlog), start, folding()).first->second;
}

StepSimulator::Staged StepSimulator::stage(const Backlog& backlog, const StepStart& start,
                                           const SlowNodes& slow, bool shares_passes) {
  const StepNetwork& network = this->network(backlog, start, slow);
  const StepGraph& step = graphs_.on(network, start, slow, shares_passes);
  return {step, network.environment(step, backlog), network.folding()};
}

RunningTransfers StepSimulator::transfers_of(const Backlog& backlog) const {
  RunningTransfers transfers{};
  for (const Channel channel : channels) {
    if (!backlog[channel].idle()) transfers[channel] = &transfers_[backlog[channel].transfer];
  }
  return transfers;
}

InFlight StepSimulator::begin(Background transfer) {
  const auto known = std::ranges::find(transfers_, transfer) - transfers_.begin();
  if (known == std::ssize(transfers_)) transfers_.push_back(std::move(transfer));
  return in_phase(transfers_[known], static_cast<int>(known), 0);
}

StepResult StepSimulator::step(const Backlog& backlog, const StepStart& start, const Speeds& speeds) {
  if (!jumps() || !speeds.changes.empty()) return result_of({backlog, start, std::nullopt, speeds});
  if (start != StepStart{} || !speeds.slow.empty() || !std::ranges::all_of(backlog, &InFlight::idle))
    return shared_step(backlog, start, speeds);
  if (!plain_) plain_ = shared_step({}, {}, {});
  return *plain_;
}

StepResult StepSimulator::wait(const Backlog& backlog, Channel channel, const Speeds& speeds) {
  return result_of({backlog, {}, channel, speeds});
}

/// A step does not depend on how much is left of a transfer, unless one of the transfer's legs ends in it.
/// Steps therefore share a cached result in which all other transfers' running legs start from their full
/// amounts.
StepResult StepSimulator::shared_step(const Backlog& backlog, const StepStart& start, const Speeds& speeds) {
  StepKey key{backlog, start, std::nullopt, speeds};
  for (InFlight& flight : key.backlog) {
    if (flight.idle()) continue;
    const std::vector<Leg>& legs = transfers_[flight.transfer].phases[flight.phase];
    for (std::size_t leg = 0; leg < legs.size(); ++leg) {
      if (flight.left[leg] > 0) flight.left[leg] = legs[leg].amount;
    }
  }
  const StepResult* shared = nullptr;
  std::array<std::int64_t, channels.size()> within{};
  for (bool is_stale = true; std::exchange(is_stale, false);) {
    shared = &result_of(key);
    for (const Channel channel : channels) {
      within[channel] = steps_within(backlog[channel], key.backlog[channel], shared->backlog[channel]);
      if (within[channel] > 0 || key.backlog[channel] == backlog[channel]) continue;
      key.backlog[channel] = backlog[channel];
      is_stale = true;
    }
  }
  for (const Channel channel : channels) {
    InFlight& flight = key.backlog[channel];
    const InFlight& after = shared->backlog[channel];
    if (within[channel] == 0) {
      flight = after;
      continue;
    }
    for (std::size_t leg = 0; leg < after.left.size(); ++leg)
      flight.left[leg] = backlog[channel].left[leg] - (flight.left[leg] - after.left[leg]);
  }
  return {shared->duration, std::move(key.backlog), shared->commits, shared->coverage,
          start == StepStart{} ? std::max<std::int64_t>(std::ranges::min(within), 1) : 1};
}

std::size_t StepSimulator::StepHash::operator()(const StepKey& key) const {
  Colour hash = mix(key.start.microbatch, key.awaited ? 1 : 0);
  for (const int copy : key.start.refetch) hash = mix(hash, copy);
  for (const InFlight& flight : key.backlog) {
    if (flight.idle()) continue;
    hash = mix(hash, mix(flight.transfer, flight.phase));
    for (const std::int64_t left : flight.left) hash = hash * 31 + left;
  }
  for (const auto& [node, _] : key.speeds.slow) hash = mix(hash, node);
  for (const auto& [at, _] : key.speeds.changes) hash = mix(hash, at.count());
  return hash;
}

const StepResult& StepSimulator::result_of(const StepKey& key) {
  if (!jumps() || results_.size() > most_results) results_.clear();
  auto known = results_.find(key);
  if (known == results_.end()) known = results_.emplace(key, simulate(key)).first;
  return known->second;
}

Execution StepSimulator::execute_wait(const StepKey& key) {
  const TaskGraph no_tasks;
  StepEnvironment environment{.backlog = key.backlog, .awaited = key.awaited, .fidelity = fidelity_};
  // The network of the steps that follow has the transfers' routes with only their bottlenecks, which saves
  // time.
  if (jumps() && key.speeds.changes.empty()) {
    environment.transfers = network(key.backlog, {}, key.speeds.slow).environment({}, {}).transfers;
    return execute(no_tasks, environment);
  }
  std::deque<Transfers> slowed;
  std::vector<Retiming> parts;
  for (const auto& [at, slow] : parts_of(key.speeds)) {
    Fabric fabric = placement_.fabric();
    fabric.set_slow(slow);
    Transfers& transfers = slowed.emplace_back();
    for (const Channel channel : channels) {
      if (key.backlog[channel].idle()) continue;
      Background& transfer = transfers[channel] = transfers_[key.backlog[channel].transfer];
      for (Leg& leg : transfer.phases | std::views::join) fabric.slow_down(leg.route);
    }
    parts.push_back({to_seconds(at), &no_tasks, &slowed.back()});
  }
  environment.transfers = &slowed.front();
  return execute(no_tasks, environment, std::span(parts).subspan(1));
}

/// Each part of the step gets its own graph and network. They must have the same tasks, so the folding is
/// refined until it suits all of them.
Execution StepSimulator::execute_with_changes(const StepKey& key, std::shared_ptr<const Coverage>& coverage) {
  const std::vector<std::pair<Time, SlowNodes>> speeds = parts_of(key.speeds);
  Folding folding = network(key.backlog, key.start, key.speeds.slow).folding();
  std::vector<std::unique_ptr<StepNetwork>> networks(speeds.size());
  for (std::size_t part = speeds.size() - 1, agreeing = 0; agreeing < speeds.size();
       part = (part + 1) % speeds.size()) {
    networks[part] = std::make_unique<StepNetwork>(topology(), speeds[part].second, transfers_of(key.backlog),
                                                   key.start, folding);
    agreeing = networks[part]->folding() == folding ? agreeing + 1 : 1;
    folding = networks[part]->folding();
  }
  std::deque<StepGraph> steps;
  std::vector<Retiming> parts;
  for (std::size_t part = 0; part < speeds.size(); ++part) {
    const StepGraph& step = steps.emplace_back(networks[part]->build(key.start, false));
    parts.push_back(
        {to_seconds(speeds[part].first), &step.graph, networks[part]->environment(step, {}).transfers});
  }
  Execution run = execute(steps.front().graph, networks.front()->environment(steps.front(), key.backlog),
                          std::span(parts).subspan(1));
  coverage = coverage_of(steps.front(), folding, run);
  return run;
}

StepResult StepSimulator::simulate(const StepKey& key) {
  StepResult step_result;
  Execution run;
  if (key.awaited) {
    run = execute_wait(key);
  } else if (!key.speeds.changes.empty()) {
    run = execute_with_changes(key, step_result.coverage);
  } else {
    const Staged staged = stage(key.backlog, key.start, key.speeds.slow, jumps());
    run = execute(staged.step.graph, staged.environment);
    step_result.coverage = coverage_of(staged.step, staged.folding, run);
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
