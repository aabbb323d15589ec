#include "sim/job/navigator.hpp"

#include <cmath>

#include <fmt/format.h>

namespace elsim::job {

class Navigator::View final : public policy::Situation {
 public:
  View(const Navigator& navigator, const Bearings& bearings, const Layout& home, int nodes)
      : plans_(*navigator.plans_),
        allocation_(*navigator.allocation_),
        bearings_(bearings),
        home_(home),
        nodes_(nodes),
        left_(bearings.left) {
    if (const std::optional<faults::FailureRates>& rates = navigator.rates_) {
      const int down = workload().cluster.all_nodes() - navigator.injector_->nodes_up();
      changes_per_second_ = nodes / rates->node_mtbf.value;
      if (nodes < allocation_.wanted() && rates->mean_repair > Seconds{})
        changes_per_second_ += down / rates->mean_repair.value;
    }
  }

  const Workload& workload() const override { return plans_.workload(); }
  const Layout& home() const override { return home_; }
  int nodes() const override { return nodes_; }
  Layout damaged() const override { return allocation_.damaged(nodes_); }
  ReplicationPlan replication(const Placement& placement) const override {
    return plans_.policy().replicate(placement);
  }
  bool fits(const Layout& layout) const override {
    return nodes_of(workload(), layout) <= nodes_ && plans_.fits(layout);
  }

  std::optional<Layout> fastest() const override {
    const std::optional<Layout>& layout = plans_.fastest(nodes_);
    return layout && is_futile(*layout) ? allocation_.layout() : layout;
  }

  std::vector<Layout> nearby() const override {
    std::vector<Layout> all = plans_.nearby(nodes_, allocation_.layout().whole());
    // Whether to grow at all is for `grow` to say.
    std::erase_if(all, [&](const Layout& layout) { return is_futile(layout); });
    return all;
  }

  bool can_weigh() const override {
    return bearings_.configuration != nullptr && nodes_ <= allocation_.available();
  }

  double steps_ahead(const Layout& layout) const override {
    const Configuration& from = *bearings_.configuration;
    const policy::RecoveryTimes& times = plans_.policy().recovery;
    Seconds stop;
    state::StateStore intact(workload(), from.live, from.copies);
    if (bearings_.store == nullptr && !from.replication.uses_peers) {
      stop = to_seconds(from.save_time());
      intact.commit_checkpoint(0);
    }
    const Course course = chart_course(plans_, allocation_, from,
                                       bearings_.store != nullptr ? *bearings_.store : intact, layout);
    return steps_after(
        stop + (course.fallback.in_memory() ? times.regroup : times.restart) + to_seconds(course.move),
        layout, plans_.send_cycle(*course.to).per_step());
  }

  double most_steps_ahead(const Layout& layout) const override {
    const policy::RecoveryTimes& times = plans_.policy().recovery;
    return steps_after(std::min(times.regroup, times.restart), layout, plans_.step_time(layout));
  }

  double steps_if_staying() const { return steps_after({}, allocation_.layout(), present_step()); }

 private:
  Seconds present_step() const { return plans_.send_cycle(*bearings_.configuration).per_step(); }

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
      const state::Version kept =
          bearings_.store != nullptr
              ? bearings_.store->fall_back(bearings_.configuration->replication).version
              : bearings_.reached;
      left_ = stop + step * static_cast<double>(std::max<state::Version>(bearings_.last - kept, 1));
    }
    return *left_;
  }

  /// Whether the job could stay as it is, and is no faster in that layout.
  bool is_futile(const Layout& layout) const {
    const bool may_stay = bearings_.configuration != nullptr && bearings_.store == nullptr &&
                          !allocation_.resized() && !allocation_.has_warned();
    return may_stay &&
           plans_.step_time(layout) / layout.batch() >= present_step() / allocation_.layout().batch();
  }

  PlanCache& plans_;
  const Allocation& allocation_;
  const Bearings& bearings_;
  const Layout& home_;
  int nodes_;
  mutable std::optional<Seconds> left_;
  double changes_per_second_ = 0;
};

Navigator::Navigator(PlanCache& plans, const faults::FaultInjector& injector, Allocation& allocation)
    : plans_(&plans),
      injector_(&injector),
      allocation_(&allocation),
      rates_(faults::failure_rates(plans.step_cache().spec(), plans.step_cache().spec().workload.cluster)),
      settled_(allocation.available()) {}

/// What the job runs with all the nodes that it wants. It is chosen once for each resize.
const std::optional<Layout>& Navigator::home(const Bearings& bearings) {
  const Workload& workload = plans_->workload();
  const std::optional<Layout>& first = plans_->first_layout();
  const int wanted = allocation_->wanted();
  if (!first || (wanted >= nodes_of(workload, *first) && wanted <= workload.cluster.nodes)) return first;
  if (std::exchange(resized_to_, wanted) != wanted || allocation_->resized())
    resized_home_ = plans_->policy().response->when_resized(View(*this, bearings, *first, wanted));
  return resized_home_;
}

std::optional<Layout> Navigator::layout_with(int available, const Bearings& bearings) {
  const Workload& workload = plans_->workload();
  const policy::Response& response = *plans_->policy().response;
  std::optional<Layout> layout = home(bearings);
  if (available == 0) return std::nullopt;
  if (layout && nodes_of(workload, *layout) > available)
    layout = response.when_short(View(*this, bearings, *layout, available));
  // A job that was told to grow and cannot yet goes on as it is.
  if (!layout && std::ssize(allocation_->nodes()) <= available) return allocation_->layout();
  return layout;
}

/// Nodes under notice are left out, unless the job cannot go on without them.
std::optional<Layout> Navigator::choose(const Bearings& bearings) {
  allocation_->shun_warned(plans_->policy().heeds_notice());
  settled_ = allocation_->available();
  std::optional<Layout> layout = layout_with(settled_, bearings);
  const bool may_stay = bearings.store == nullptr && !allocation_->has_too_many();
  if (layout || injector_->nodes_warned() == 0 || may_stay) return layout;
  allocation_->shun_warned(false);
  return layout_with(allocation_->available(), bearings);
}

/// A layout that the job passed over with the nodes it had `before` is no growth, and must pay under any
/// policy.
bool Navigator::pays(const Layout& layout, const Bearings& bearings, int before) const {
  if (plans_->policy().growth != policy::Growth::when_it_pays &&
      nodes_of(plans_->workload(), layout) > before)
    return true;
  const View view(*this, bearings, layout, allocation_->available());
  const double staying = view.steps_if_staying();
  return view.steps_ahead(layout) > staying;
}

std::optional<Cause> Navigator::planned_change(const Bearings& bearings) {
  if (decided_) return decided_->first;
  const policy::Policy& policy = plans_->policy();
  allocation_->shun_warned(policy.heeds_notice());
  const int available = allocation_->available();
  settled_ = std::min(settled_, available);
  const bool warned = policy.heeds_notice() && allocation_->has_warned();
  const bool could_grow = policy.growth != policy::Growth::refused &&
                          available > std::max(settled_, static_cast<int>(allocation_->nodes().size()));
  if (!warned && !allocation_->resized() && !could_grow) {
    if (policy.growth != policy::Growth::refused && allocation_->can_go_home())
      decided_ = {Cause::grow, allocation_->layout()};
    return decided_ ? std::optional(Cause::grow) : std::nullopt;
  }

  const int before = settled_;
  const std::optional<Layout> layout = choose(bearings);
  if (layout && warned) {
    decided_ = {allocation_->has_too_many() ? Cause::resize : Cause::notice, *layout};
  } else if (layout && *layout != allocation_->layout() &&
             (allocation_->resized() || pays(*layout, bearings, before))) {
    decided_ = {allocation_->resized() ? Cause::resize : Cause::grow, *layout};
  } else if (!layout && suspends(bearings)) {
    decided_ = {Cause::resize, std::nullopt};
  } else {
    if (!warned) allocation_->stay();
    return std::nullopt;
  }
  settled_ = before;  // until it is carried out
  return decided_->first;
}

std::optional<Layout> Navigator::next_layout(const Bearings& bearings) {
  std::optional<Layout> layout = decided_ ? decided_->second : choose(bearings);
  if (std::exchange(decided_, std::nullopt)) settled_ = allocation_->available();
  allocation_->take_resize();
  return layout;
}

std::optional<std::string> Navigator::dead_end(const Bearings& bearings) {
  const std::optional<int> most = injector_->most_nodes_ever();
  if (!most || layout_with(allocation_->within_limit(*most), bearings)) return std::nullopt;
  if (suspends(bearings))
    return fmt::format("it was resized to {}, and no layout fits so few nodes", allocation_->wanted());
  return fmt::format(
      "the policy cannot go on with {} of its {} nodes, and no repair, join or spare brings more",
      allocation_->within_limit(*most), allocation_->wanted());
}

}  // namespace elsim::job
