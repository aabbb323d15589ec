#include "policies/response/situation.hpp"

#include <cmath>

namespace elsim::policies {

Layout Situation::damaged() const {
  const std::vector<int>& was_vacant = job_.layout().vacant;
  const int places = static_cast<int>(job_.nodes().size() + was_vacant.size());
  const auto is_usable = [&](int node) {
    return job_.is_up(node) && !std::ranges::binary_search(limits_.avoid, node);
  };
  Layout layout = job_.layout().whole();
  for (int place = 0, next = 0; place < places; ++place) {
    if (std::ranges::binary_search(was_vacant, place) || !is_usable(job_.nodes()[next++]))
      layout.vacant.push_back(place);
  }
  // Spares fill the lowest vacant places.
  const std::ptrdiff_t spares = nodes_ - (places - std::ssize(layout.vacant));
  layout.vacant.erase(
      layout.vacant.begin(),
      layout.vacant.begin() + std::clamp<std::ptrdiff_t>(spares, 0, std::ssize(layout.vacant)));
  return layout;
}

std::optional<Layout> Situation::most_promising() const {
  std::optional<Layout> best = job_.fastest(nodes_);
  if (best && is_futile(*best)) best = job_.layout();
  // A move can be estimated only once the job has started, and onto nodes that are up.
  if (!best || job_.progress().state == policy::JobState::starting || nodes_ > job_.available(limits_))
    return best;
  // No move is faster than the shortest recovery.
  const auto most_steps_possible = [&](const Layout& layout) {
    return steps_after(job_.spec().recovery.shortest(policy::job_size(workload(), layout)), layout,
                       job_.step_time(layout));
  };
  double most = steps_ahead(*best);
  // A slower layout can gain at most what the move to the fastest one costs.
  constexpr double negligible = 0.001;
  if (most_steps_possible(*best) <= most * (1 + negligible)) return best;
  for (const Layout& layout : job_.nearby(nodes_)) {
    if (is_futile(layout) || most_steps_possible(layout) <= most) continue;
    if (const double steps = steps_ahead(layout); steps > most)
      std::tie(best, most) = std::pair(layout, steps);
  }
  return best;
}

bool Situation::pays(const Layout& layout, double speed) const {
  const double staying = steps_after({}, job_.layout(), job_.present_step()) * speed;
  return steps_ahead(layout) > staying;
}

double Situation::steps_ahead(const Layout& layout) const {
  const policy::JobView::Estimate estimate = job_.estimate({.layout = layout, .limits = limits_});
  const Seconds move = to_seconds(estimate.cost.time.total());
  const double steps = steps_after(move, layout, estimate.step, estimate.cost.steps_lost);
  job_.report({layout, estimate.step, move, steps});
  return steps;
}

/// Returns the expected steps from the end of the stop until the next change, which comes at a constant rate,
/// or until the end of the run. They are counted in steps of the global batch.
double Situation::steps_after(Seconds stop, const Layout& layout, Seconds step,
                              std::int64_t steps_lost) const {
  // A run without a time limit is taken to end when the first layout that is weighed would finish it. A
  // layout with more steps ahead by then finishes sooner.
  if (const policy::Progress& progress = job_.progress(); !time_left_) {
    const std::int64_t steps = std::max<std::int64_t>(progress.last_step - (progress.step - steps_lost), 1);
    time_left_ =
        progress.end ? to_seconds(*progress.end - progress.now) : stop + step * static_cast<double>(steps);
  }
  const double rate = changes_per_second();
  const double rest = std::max(*time_left_ - stop, Seconds{}).value;
  // This is the chance that no change comes during the stop, times the expected time from then until the next
  // change or the end of the run.
  const double time = rate > 0 ? std::exp(-rate * stop.value) * -std::expm1(-rate * rest) / rate : rest;
  return time / step.value * layout.batch() / workload().training.global_batch;
}

/// A change is a failure of one of the job's nodes, or a repair while the job is short of nodes.
double Situation::changes_per_second() const {
  const std::optional<faults::FailureRates>& rates = job_.failure_rates();
  if (!rates) return 0;
  const bool awaits_repairs = nodes_ < job_.wanted_nodes() && rates->mean_repair > Seconds{};
  return nodes_ / rates->node_mtbf.value +
         (awaits_repairs ? job_.nodes_down() / rates->mean_repair.value : 0);
}

/// Whether the job could stay as it is, and would be no faster in that layout.
bool Situation::is_futile(const Layout& layout) const {
  return may_stay_ && job_.step_time(layout) / layout.batch() >= job_.present_step() / job_.layout().batch();
}

}  // namespace elsim::policies
