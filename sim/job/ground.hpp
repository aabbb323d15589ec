#pragma once

#include "sim/job/navigator.hpp"
#include "sim/job/timeline.hpp"
#include "sim/layout/nvlink_groups.hpp"

namespace elsim::job {

/// What a job stands on, before it has started and after.
struct Ground {
  Ground(PlanCache& of, const Layout& layout, int run, bool record_events)
      : plans(of),
        spec(of.step_cache().spec()),
        injector(spec, spec.workload.cluster, run),
        allocation(of, injector, layout),
        navigator(of, injector, allocation),
        timeline(spec.until, injector, allocation, outcome, record_events) {}

  /// Waits for nodes until the policy has a layout for them. `bearings` is asked anew after each event.
  template <class Bear>
  std::optional<Layout> await_layout(Bear bearings) {
    while (!timeline.over()) {
      if (std::optional<Layout> layout = navigator.next_layout(bearings())) return layout;
      if (std::optional<std::string> reason = navigator.dead_end(bearings())) {
        timeline.stall(*std::move(reason));
      } else {
        timeline.wait_for_next();
      }
    }
    return std::nullopt;
  }

  /// A job whose nodes are not all up at the outset starts on what is, as soon as it can.
  bool start() {
    if (!std::ranges::all_of(allocation.nodes(), [&](int node) { return injector.is_up(node); })) {
      const std::optional<Layout> layout = await_layout([] { return Bearings{}; });
      if (!layout) return false;
      Allocation::Draft draft = allocation.draft(*layout);
      std::vector<int> nodes = draft.offer.in_place() ? draft.nodes : draft.offer.candidates;
      if (!draft.offer.in_place())
        std::ranges::transform(nodes, nodes.begin(), [&](int place) { return draft.nodes[place]; });
      nodes = take_in_groups(spec.workload, *layout, nodes);
      allocation.move_to(*layout, std::move(nodes));
      timeline.take_losses();
    }
    outcome.start = {timeline.now(), allocation.layout(), allocation.nodes()};
    return true;
  }

  PlanCache& plans;
  const planner::JobSpec& spec;
  Outcome outcome;
  faults::FaultInjector injector;
  Allocation allocation;
  Navigator navigator;
  Timeline timeline;
};

}  // namespace elsim::job
