#include "sim/job/navigator.hpp"

#include <cmath>

#include <fmt/format.h>

namespace elsim {

class Navigator::View final : public Situation {
 public:
  View(const Navigator& navigator, const Bearings& bearings, const Layout& home, int nodes)
      : strategy_(*navigator.strategy_),
        roster_(*navigator.roster_),
        bearings_(bearings),
        home_(home),
        nodes_(nodes),
        left_(bearings.left) {
    if (const std::optional<FailureRates>& rates = navigator.rates_) {
      const int down = workload().cluster.all_nodes() - navigator.history_->nodes_up();
      changes_per_second_ = nodes / rates->node_mtbf.value;
      if (nodes < roster_.wanted() && rates->mean_repair > Seconds{})
        changes_per_second_ += down / rates->mean_repair.value;
    }
  }

  const Workload& workload() const override { return strategy_.workload(); }
  const Layout& home() const override { return home_; }
  int nodes() const override { return nodes_; }
  Layout damaged() const override { return roster_.damaged(nodes_); }
  Protection protection(const Placement& placement) const override {
    return strategy_.policy().protect(placement);
  }
  bool fits(const Layout& layout) const override {
    return nodes_of(workload(), layout) <= nodes_ && strategy_.fits(layout);
  }

  std::optional<Layout> fastest() const override {
    const std::optional<Layout>& layout = strategy_.fastest(nodes_);
    return layout && is_futile(*layout) ? roster_.layout() : layout;
  }

  std::vector<Layout> nearby() const override {
    std::vector<Layout> all = strategy_.nearby(nodes_, roster_.layout().whole());
    // Whether to grow at all is for `grow` to say.
    std::erase_if(all, [&](const Layout& layout) { return is_futile(layout); });
    return all;
  }

  bool can_weigh() const override {
    return bearings_.configuration != nullptr && nodes_ <= roster_.available();
  }

  double steps_ahead(const Layout& layout) const override {
    const Configuration& from = *bearings_.configuration;
    const RecoveryTimes& times = strategy_.policy().recovery;
    Seconds stop;
    Ledger intact(workload(), from.live, from.copies);
    if (bearings_.ledger == nullptr && !from.protection.uses_peers) {
      stop = to_seconds(from.save_time());
      intact.commit_checkpoint(0);
    }
    const Course course = chart_course(strategy_, roster_, from,
                                       bearings_.ledger != nullptr ? *bearings_.ledger : intact, layout);
    return steps_after(
        stop + (course.fallback.in_memory() ? times.regroup : times.restart) + to_seconds(course.move),
        layout, strategy_.send_cycle(*course.to).per_step());
  }

  double most_steps_ahead(const Layout& layout) const override {
    const RecoveryTimes& times = strategy_.policy().recovery;
    return steps_after(std::min(times.regroup, times.restart), layout, strategy_.step_time(layout));
  }

  double steps_if_staying() const { return steps_after({}, roster_.layout(), present_step()); }

 private:
  Seconds present_step() const { return strategy_.send_cycle(*bearings_.configuration).per_step(); }

  /// From the end of the stop until the next change, which comes at a constant rate, or the end of the run.
  double steps_after(Seconds stop, const Layout& layout, Seconds step) const {
    const double rate = changes_per_second_;
    const double rest = std::max(left(stop, step) - stop, Seconds{}).value;
    const double time = rate > 0 ? std::exp(-rate * stop.value) * -std::expm1(-rate * rest) / rate : rest;
    return time / step.value * layout.batch() / workload().training.global_batch;
  }
  /// A run with no set time is taken to end when the first layout that is weighed would finish it. One that
  /// has more steps ahead by then finishes sooner.
  Seconds left(Seconds stop, Seconds step) const {
    if (!left_) {
      const Version kept = bearings_.ledger != nullptr
                               ? bearings_.ledger->fall_back(bearings_.configuration->protection).version
                               : bearings_.reached;
      left_ = stop + step * static_cast<double>(std::max<Version>(bearings_.last - kept, 1));
    }
    return *left_;
  }

  /// Whether the job could stay as it is, and is no faster in that layout.
  bool is_futile(const Layout& layout) const {
    const bool may_stay = bearings_.configuration != nullptr && bearings_.ledger == nullptr &&
                          !roster_.resized() && !roster_.has_warned();
    return may_stay &&
           strategy_.step_time(layout) / layout.batch() >= present_step() / roster_.layout().batch();
  }

  Strategy& strategy_;
  const Roster& roster_;
  const Bearings& bearings_;
  const Layout& home_;
  int nodes_;
  mutable std::optional<Seconds> left_;
  double changes_per_second_ = 0;
};

Navigator::Navigator(Strategy& strategy, const History& history, Roster& roster)
    : strategy_(&strategy),
      history_(&history),
      roster_(&roster),
      rates_(failure_rates(strategy.catalog().spec())),
      settled_(roster.available()) {}

/// What the job runs with all the nodes that it wants. It is chosen once for each resize.
const std::optional<Layout>& Navigator::home(const Bearings& bearings) {
  const Workload& workload = strategy_->workload();
  const std::optional<Layout>& first = strategy_->first_layout();
  const int wanted = roster_->wanted();
  if (!first || (wanted >= nodes_of(workload, *first) && wanted <= workload.cluster.nodes)) return first;
  if (std::exchange(resized_to_, wanted) != wanted || roster_->resized())
    resized_home_ = strategy_->policy().response->when_resized(View(*this, bearings, *first, wanted));
  return resized_home_;
}

std::optional<Layout> Navigator::layout_with(int available, const Bearings& bearings) {
  const Workload& workload = strategy_->workload();
  const Response& response = *strategy_->policy().response;
  std::optional<Layout> layout = home(bearings);
  if (available == 0) return std::nullopt;
  if (layout && nodes_of(workload, *layout) > available)
    layout = response.when_short(View(*this, bearings, *layout, available));
  // A job that was told to grow and cannot yet goes on as it is.
  if (!layout && std::ssize(roster_->nodes()) <= available) return roster_->layout();
  return layout;
}

/// Nodes under notice are left out, unless the job cannot go on without them.
std::optional<Layout> Navigator::choose(const Bearings& bearings) {
  roster_->shun_warned(strategy_->policy().heeds_notice());
  settled_ = roster_->available();
  std::optional<Layout> layout = layout_with(settled_, bearings);
  const bool may_stay = bearings.ledger == nullptr && !roster_->has_too_many();
  if (layout || history_->nodes_warned() == 0 || may_stay) return layout;
  roster_->shun_warned(false);
  return layout_with(roster_->available(), bearings);
}

/// A layout that the job passed over with the nodes it had `before` is no growth, and must pay under any
/// policy.
bool Navigator::pays(const Layout& layout, const Bearings& bearings, int before) const {
  if (strategy_->policy().growth != Growth::when_it_pays && nodes_of(strategy_->workload(), layout) > before)
    return true;
  const View view(*this, bearings, layout, roster_->available());
  const double staying = view.steps_if_staying();
  return view.steps_ahead(layout) > staying;
}

std::optional<Cause> Navigator::planned_change(const Bearings& bearings) {
  if (decided_) return decided_->first;
  const Policy& policy = strategy_->policy();
  roster_->shun_warned(policy.heeds_notice());
  const int available = roster_->available();
  settled_ = std::min(settled_, available);
  const bool warned = policy.heeds_notice() && roster_->has_warned();
  const bool could_grow = policy.growth != Growth::refused &&
                          available > std::max(settled_, static_cast<int>(roster_->nodes().size()));
  if (!warned && !roster_->resized() && !could_grow) {
    if (policy.growth != Growth::refused && roster_->can_go_home())
      decided_ = {Cause::grow, roster_->layout()};
    return decided_ ? std::optional(Cause::grow) : std::nullopt;
  }

  const int before = settled_;
  const std::optional<Layout> layout = choose(bearings);
  if (layout && warned) {
    decided_ = {roster_->has_too_many() ? Cause::resize : Cause::notice, *layout};
  } else if (layout && *layout != roster_->layout() &&
             (roster_->resized() || pays(*layout, bearings, before))) {
    decided_ = {roster_->resized() ? Cause::resize : Cause::grow, *layout};
  } else if (!layout && suspends(bearings)) {
    decided_ = {Cause::resize, std::nullopt};
  } else {
    if (!warned) roster_->stay();
    return std::nullopt;
  }
  settled_ = before;  // until it is carried out
  return decided_->first;
}

std::optional<Layout> Navigator::next_layout(const Bearings& bearings) {
  std::optional<Layout> layout = decided_ ? decided_->second : choose(bearings);
  if (std::exchange(decided_, std::nullopt)) settled_ = roster_->available();
  roster_->take_resize();
  return layout;
}

std::optional<std::string> Navigator::dead_end(const Bearings& bearings) {
  const std::optional<int> most = history_->most_nodes_ever();
  if (!most || layout_with(roster_->within_limit(*most), bearings)) return std::nullopt;
  if (suspends(bearings))
    return fmt::format("it was resized to {}, and no layout fits so few nodes", roster_->wanted());
  return fmt::format(
      "the policy cannot go on with {} of its {} nodes, and no repair, join or spare brings more",
      roster_->within_limit(*most), roster_->wanted());
}

}  // namespace elsim
