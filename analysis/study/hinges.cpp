#include "analysis/study/hinges.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace elsim::study {
namespace {

// Each side of a threshold has at least this many runs.
constexpr std::size_t fewest_on_a_side = 4;
// The best of many thresholds is taken, so a side's winner must lead by more than its usual 95% margin.
constexpr double margins_of_lead = 1.25;

std::vector<const PolicyRuns*> contenders_in(const Comparison& comparison) {
  std::vector<const PolicyRuns*> all;
  for (const PolicyRuns& policy : comparison.policies) {
    if (policy.can_win()) all.push_back(&policy);
  }
  return all;
}

bool leads_clearly(const PolicyRuns& one, const PolicyRuns& other, std::span<const std::size_t> runs) {
  const Column goodput("goodput");
  std::vector<double> leads;
  for (const std::size_t run : runs) leads.push_back((*one.runs[run])[goodput] - (*other.runs[run])[goodput]);
  const Mean lead = mean_of(leads);
  return lead.value > margins_of_lead * lead.margin.value_or(0);
}

/// Finds the threshold at which choosing one policy for each side gains most.
std::optional<Hinge> hinge_at(const std::string& key, const std::vector<const PolicyRuns*>& policies) {
  const Column goodput("goodput");
  const auto drawn = [&](std::size_t run) {
    const std::map<std::string, double>& draws = policies.front()->runs[run]->draws;
    return draws.contains(key) ? draws.at(key) : 0;
  };
  std::vector<std::size_t> order(policies.front()->runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, drawn);
  std::vector<double> below(policies.size());
  std::vector<double> above(policies.size());
  for (std::size_t i = 0; i < policies.size(); ++i) {
    for (const RunRecord* run : policies[i]->runs) above[i] += (*run)[goodput];
  }
  const double unsplit = std::ranges::max(above);
  Hinge best{key};
  std::size_t split = 0;
  for (std::size_t count = 1; count + fewest_on_a_side <= order.size(); ++count) {
    for (std::size_t i = 0; i < policies.size(); ++i) {
      below[i] += (*policies[i]->runs[order[count - 1]])[goodput];
      above[i] -= (*policies[i]->runs[order[count - 1]])[goodput];
    }
    const auto low = std::ranges::max_element(below);
    const auto high = std::ranges::max_element(above);
    const double gain = (*low + *high - unsplit) / static_cast<double>(order.size());
    if (count < fewest_on_a_side || gain <= best.gain) continue;
    best = {key, std::sqrt(drawn(order[count - 1]) * drawn(order[count])), policies[low - below.begin()],
            policies[high - above.begin()], gain};
    split = count;
  }
  const std::span<const std::size_t> runs(order);
  const bool is_clear = best.below != best.above &&
                        leads_clearly(*best.below, *best.above, runs.first(split)) &&
                        leads_clearly(*best.above, *best.below, runs.subspan(split));
  return is_clear ? std::optional(best) : std::nullopt;
}

}  // namespace

double win_share(const Comparison& comparison, const PolicyRuns& policy) {
  if (!policy.can_win()) return 0;
  const Column goodput("goodput");
  const std::vector<const PolicyRuns*> rivals = contenders_in(comparison);
  double wins = 0;
  for (std::size_t run = 0; run < policy.runs.size(); ++run) {
    const auto score = [&](const PolicyRuns* of) { return (*of->runs[run])[goodput]; };
    if (score(std::ranges::max(rivals, {}, score)) == score(&policy))
      wins += 1.0 / static_cast<double>(std::ranges::count(rivals, score(&policy), score));
  }
  return wins / static_cast<double>(policy.runs.size());
}

std::vector<std::string> uncertain_keys(const Comparison& comparison) {
  for (const PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    const auto keys = std::views::keys(policy.runs.front()->draws);
    return {keys.begin(), keys.end()};
  }
  return {};
}

std::vector<Hinge> hinges_of(const Comparison& comparison) {
  std::vector<Hinge> hinges;
  const std::vector<const PolicyRuns*> policies = contenders_in(comparison);
  for (const std::string& key : uncertain_keys(comparison)) {
    if (const std::optional<Hinge> hinge = policies.size() > 1 ? hinge_at(key, policies) : std::nullopt)
      hinges.push_back(*hinge);
  }
  std::ranges::stable_sort(hinges, std::greater{}, &Hinge::gain);
  return hinges;
}

std::string input_text(const std::string& key, double value) {
  return scenario::is_factor(key) ? fmt::format("{:.2g} times", value) : to_text(Seconds{value});
}

}  // namespace elsim::study
