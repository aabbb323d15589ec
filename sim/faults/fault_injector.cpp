#include "sim/faults/fault_injector.hpp"

#include <algorithm>
#include <utility>

#include <boost/random/uniform_01.hpp>

#include "sim/base/invariant.hpp"

namespace elsim::faults {
namespace {

// The keys of the random streams that belong to no kind of fault. Those of the kinds count from 0.
constexpr int replay_key = -1;
constexpr int lemons_key = -2;
constexpr int luck_key = -3;

bool is_join_or_resize(const ScriptedEvent& event) {
  return event.kind == ScriptedEvent::Kind::join || event.kind == ScriptedEvent::Kind::resize;
}

}  // namespace

FaultInjector::FaultInjector(const FaultSpec& spec, const Cluster& cluster, int run, Time link_timeout)
    : spec_(&spec),
      cluster_(&cluster),
      stream_(RandomStream(spec.seed).of(run)),
      link_timeout_(link_timeout),
      states_(cluster.all_nodes()),
      joins_and_resizes_left_(static_cast<int>(std::ranges::count_if(spec.events, is_join_or_resize))) {
  if (spec.lemons.share > 0) lemons_ = spec.lemons.draw(cluster.all_nodes(), stream_.of(lemons_key));
  std::vector<Entry> first;
  first.reserve(spec.events.size() + spec.faults.size() * cluster.all_nodes());
  for (const ScriptedEvent& event : spec.events) first.push_back({event.at, sequence_++, Scripted{&event}});
  for (const Fault& fault : spec.faults) {
    for (int clock = 0, clocks = fault.clocks(cluster); clock < clocks; ++clock) {
      RandomStream stream = stream_of(fault, clock, 0);
      first.push_back({gap_on(fault, clock, fault.draw_first_gap(cluster, stream)), sequence_++,
                       Drawn{&fault, clock, 1}});
    }
  }
  queue_ = decltype(queue_)({}, std::move(first));
  if (spec.maintenance) push(spec.maintenance->every, MaintenanceDue{});
  if (!spec.trace) return;
  replay_.emplace(*spec.trace, cluster.all_nodes(), stream_.of(replay_key));
  for (int node = 0; node < cluster.all_nodes(); ++node) replay_next(node);
}

void FaultInjector::push(Time at, const Due& due) {
  if (at < never) queue_.push({at, sequence_++, due});
}

RandomStream FaultInjector::stream_of(const Fault& fault, int clock, std::int64_t count) const {
  return stream_.of(static_cast<int>(fault.kind)).of(clock).of(count);
}

Time FaultInjector::gap_on(const Fault& fault, int clock, Time gap) const {
  if (lemons_.empty() || !fault.is_nodes_own() || !lemons_[clock]) return gap;
  return std::max(to_time(to_seconds(gap) / spec_->lemons.factor), Time{1});
}

double FaultInjector::luck(Time fault, int attempt) const {
  RandomStream stream = stream_.of(luck_key).of(fault.count()).of(attempt);
  return boost::random::uniform_01<>()(stream);
}

ClusterChanges FaultInjector::pop() {
  now_ = next_time();
  while (now_ < never && next_time() == now_) {
    const Due due = queue_.top().due;
    queue_.pop();
    std::visit([this](const auto& what) { apply(what); }, due);
  }
  ClusterChanges changes = states_.take_changes();
  changes.resize = std::exchange(resize_, std::nullopt);
  changes.maintenance = std::exchange(maintenance_, std::nullopt);
  return changes;
}

void FaultInjector::apply(const Scripted& scripted) {
  using enum ScriptedEvent::Kind;
  const ScriptedEvent& event = *scripted.event;
  if (is_join_or_resize(event)) --joins_and_resizes_left_;
  if (event.kind == resize) resize_ = event.size;
  if (event.kind == maintain) maintenance_ = std::max(maintenance_.value_or(Time{}), event.duration);
  for (const int node : event.nodes) {
    if (event.kind == fail) take_down(node, event.notice, event.duration);
    if (event.kind == join) states_.join(node);
    if (event.kind == crash) states_.crash(node);
    if (event.kind == hang) states_.hang(node);
    if (event.kind == flap) begin_flap(node, event.duration);
    if (event.kind == corrupt) begin_corruption(node, event.notice, event.duration);
    if (event.kind == slow_node) slow_down(node, {.compute = event.speed}, event.duration);
    if (event.kind == slow_link) slow_down(node, {.links = event.speed}, event.duration);
  }
}

/// Applies a random fault and schedules the next one on its clock. A fault skips nodes that are already down,
/// except that a rack failure keeps all of the rack's nodes down until the rack is repaired.
void FaultInjector::apply(const Drawn& drawn) {
  using enum Fault::Kind;
  const Fault& fault = *drawn.fault;
  const Cluster& cluster = *cluster_;
  RandomStream stream = stream_of(fault, drawn.clock, drawn.count);
  const Time gap = gap_on(fault, drawn.clock, fault.draw_gap(cluster, stream));
  Time duration{};
  if (fault.kind != burst) duration = fault.duration.draw(stream);
  const Time delay = fault.kind == corruption ? fault.unnoticed.draw(stream) : fault.notice;
  for (const int victim : fault.draw_victims(cluster, drawn.clock, stream)) {
    const Time repair = fault.kind == burst ? fault.duration.draw(stream) : duration;
    if (!is_up(victim) && fault.kind != rack) continue;
    if (fault.kind == corruption) begin_corruption(victim, delay, repair);
    if (fault.kind != corruption && fault.takes_down()) take_down(victim, delay, repair);
    if (fault.kind == hang) states_.hang(victim);
    if (fault.kind == flap) begin_flap(victim, duration);
    if (fault.kind == software) states_.crash(victim);
    if (fault.kind == slow_node) slow_down(victim, {.compute = fault.speed}, duration);
    if (fault.kind == slow_link) slow_down(victim, {.links = fault.speed}, duration);
  }
  // The clock of a node or rack pauses while its fault lasts. The burst clock belongs to the whole cluster
  // and never pauses.
  const Time pause = fault.kind == burst ? Time{} : std::min(delay + duration, never);
  push(now_ + pause + gap, Drawn{&fault, drawn.clock, drawn.count + 1});
}

void FaultInjector::apply(const Replayed& replayed) {
  const Outage& outage = replayed.outage;
  take_down(outage.node, outage.start - now_, outage.end == never ? never : outage.end - outage.start);
  replay_next(outage.node);
}

void FaultInjector::apply(const Preemption& preemption) {
  states_.preempt(preemption.node, preemption.ticket, preemption.until);
  push(preemption.until, Repair{preemption.node});
}

void FaultInjector::apply(const CorruptionNoticed& noticed) {
  states_.notice_corruption(noticed.node, now_ + noticed.repair);
  push(now_ + noticed.repair, Repair{noticed.node});
}

void FaultInjector::apply(MaintenanceDue due) {
  const Maintenance& plan = present(spec_->maintenance);
  maintenance_ = std::max(maintenance_.value_or(Time{}), plan.length);
  push(now_ + plan.every, due);
}

void FaultInjector::begin_flap(int node, Time duration) {
  const bool times_out = duration >= link_timeout_;
  states_.begin_flap(node, times_out, now_ + duration);
  push(now_ + duration, times_out ? Due(Repair{node}) : Due(FlapEnd{node}));
}

void FaultInjector::begin_corruption(int node, Time unnoticed, Time repair) {
  if (states_.corrupt(node)) push(now_ + unnoticed, CorruptionNoticed{node, repair});
}

void FaultInjector::replay_next(int node) {
  if (!replay_ || !spec_->trace) return;
  const auto next = [&, length = spec_->trace->length()] {
    std::optional<Outage> found = replay_->next(node);
    // If the run ends no later than the trace, an unfinished outage is given the trace's end as its repair
    // time. Otherwise the node would count as lost for good, and the job could be reported as stalled.
    if (found && spec_->until.time.value_or(never) <= length) found->end = std::min(found->end, length);
    return found;
  };
  std::optional<Outage> outage = next();
  if (outage && !outage->is_failure()) {
    if (outage->end > Time{}) {
      states_.start_down(node, outage->end);
      push(outage->end, Repair{node});
    }
    outage = next();
  }
  if (outage) push(std::max(outage->start - spec_->trace->notice, now_), Replayed{*outage});
}

void FaultInjector::take_down(int node, Time notice, Time repair) {
  const Time until = now_ + notice + repair;
  if (notice > Time{}) {
    push(now_ + notice, Preemption{node, states_.warn(node), until});
  } else {
    states_.fail(node, until);
    push(until, Repair{node});
  }
}

void FaultInjector::slow_down(int node, NodeSpeed speed, Time duration) {
  states_.begin_slowdown(node, speed);
  push(now_ + duration, SlowdownEnd{node, speed});
}

std::optional<int> FaultInjector::most_nodes_ever() const {
  return joins_and_resizes_left_ > 0 ? std::nullopt : std::optional(states_.nodes_left());
}

}  // namespace elsim::faults
