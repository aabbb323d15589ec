// The part of CandidateSearch that drops candidates before they have had all of their runs.

#include <algorithm>
#include <cmath>

#include "analysis/advise/search.hpp"
#include "sim/base/invariant.hpp"

namespace elsim::advise {

/// Whether the candidate does much worse over `runs` runs than over its first few, as when one run loses more
/// nodes than there are spares. The first few runs then cannot judge its challengers.
bool CandidateSearch::has_rare_losses(const Candidate& setting, int runs) {
  const std::optional<study::PolicyRuns> all = result(setting, runs);
  return !all || std::ranges::any_of(std::array{first_runs(), rough_runs()}, [&](int few) {
    return present(result(setting, few)).mean(advice_score).value >
           all->mean(advice_score).value + hopeless_gap / 2;
  });
}

/// Keeps the `most` best challengers after `runs` runs, if they lead the incumbent by more than `least_lead`.
void CandidateSearch::keep_best(Contest& contest, int runs, std::size_t most, double least_lead) {
  const std::optional<study::PolicyRuns> incumbent = result(contest.front(), runs);
  std::multimap<double, Candidate, std::greater<>> by_score;
  for (const Candidate& setting : std::span(contest).subspan(1)) {
    const std::optional<study::PolicyRuns> series = result(setting, runs);
    if (series && (!incumbent || series->lead_over(*incumbent, advice_score).value > least_lead))
      by_score.emplace(std::round(series->mean(advice_score).value / worthwhile_gain), setting);
  }
  contest.resize(1);
  for (const auto& [_, setting] : by_score) {
    if (contest.size() <= most) contest.push_back(setting);
  }
}

/// Whether the challenger's response and spares have, with some other redundancy, left the job short of nodes
/// for longer than the incumbent loses in all. That time hardly depends on the redundancy, so the challenger
/// need not be simulated.
bool CandidateSearch::is_known_to_lose(const Candidate& challenger, const Candidate& incumbent) {
  const auto answer = [](const Candidate& setting) {
    return std::tie(setting[Parameter::on_failure], setting[Parameter::spares]);
  };
  if (answer(challenger) == answer(incumbent) || has_rare_losses(incumbent, entry(incumbent).runs))
    return false;
  return std::ranges::any_of(entries_, [&](const auto& known) {
    const int runs = std::min(known.second.runs, entry(incumbent).runs);
    if (runs == 0 || answer(known.first) != answer(challenger)) return false;
    const std::optional<study::PolicyRuns> other = result(known.first, runs);
    const std::optional<study::PolicyRuns> own = result(incumbent, runs);
    if (!other || !own) return false;
    const double short_of_nodes = other->mean(Phase::degraded).value + other->mean(Phase::waiting).value;
    return short_of_nodes / other->mean("elapsed_s").value > 1 - own->mean(advice_score).value + hopeless_gap;
  });
}

/// Returns how many of the ranked candidates might be the best, given their first few runs.
std::size_t CandidateSearch::contenders(const std::vector<Candidate>& ranked) {
  std::size_t count = ranked.size();
  const auto is_hopeless = [&](const Candidate& setting) {
    return present(result(ranked.front(), rough_runs()))
               .lead_over(present(result(setting, rough_runs())), advice_score)
               .low() > hopeless_gap;
  };
  while (count > 1 && is_hopeless(ranked[count - 1])) --count;
  return count;
}

/// Removes the candidates whose redundancy alone costs more than the best candidate loses in all, and returns
/// them, best first. No other setting could make up for that cost, and it hardly depends on the failures, so
/// a first round of runs shows it.
std::vector<Candidate> CandidateSearch::take_too_costly(std::vector<Candidate>& settings) {
  evaluate(settings, first_runs());
  const auto so_far = [&](const Candidate& setting) { return result(setting, entry(setting).runs); };
  double least_loss = 1;
  for (const Candidate& setting : settings) {
    if (const std::optional<study::PolicyRuns> series = so_far(setting);
        series && entry(setting).runs >= rough_runs())
      least_loss = std::clamp(1 - series->mean(advice_score).value, 0.0, least_loss);
  }
  const auto rest = std::ranges::stable_partition(settings, [&](const Candidate& setting) {
    const std::optional<study::PolicyRuns> series = so_far(setting);
    return !series || series->mean("time_s.redundancy").value <=
                          series->mean("elapsed_s").value * (least_loss + hopeless_gap);
  });
  std::vector<Candidate> costly(rest.begin(), rest.end());
  settings.erase(rest.begin(), rest.end());
  std::ranges::stable_sort(costly, std::greater{}, [&](const Candidate& setting) {
    return present(result(setting, first_runs())).mean(advice_score).value;
  });
  return costly;
}

}  // namespace elsim::advise
