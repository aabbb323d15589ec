#pragma once

#include "sim/job/navigator.hpp"
#include "sim/job/timeline.hpp"
#include "sim/layout/nvlink_groups.hpp"

namespace elsim {

/// What a job stands on, before it has started and after.
struct Ground {
  Ground(Strategy& of, const Layout& layout, int run, bool told)
      : strategy(of),
        spec(of.catalog().spec()),
        history(spec, run),
        roster(of, history, layout),
        navigator(of, history, roster),
        timeline(spec.until, history, roster, outcome, told) {}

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
    if (!std::ranges::all_of(roster.nodes(), [&](int node) { return history.is_up(node); })) {
      const std::optional<Layout> layout = await_layout([] { return Bearings{}; });
      if (!layout) return false;
      Roster::Draft draft = roster.draft(*layout);
      std::vector<int> nodes = draft.offer.in_place() ? draft.nodes : draft.offer.candidates;
      if (!draft.offer.in_place())
        std::ranges::transform(nodes, nodes.begin(), [&](int place) { return draft.nodes[place]; });
      nodes = take_in_groups(spec.workload, *layout, nodes);
      roster.move_to(*layout, std::move(nodes));
      timeline.take_losses();
    }
    outcome.start = {timeline.now(), roster.layout(), roster.nodes()};
    return true;
  }

  Strategy& strategy;
  const JobSpec& spec;
  Outcome outcome;
  History history;
  Roster roster;
  Navigator navigator;
  Timeline timeline;
};

}  // namespace elsim
