#include "analysis/study/verdict.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/study/collect.hpp"

namespace elsim::study {
namespace {

std::string goodput_text(const PolicyRuns& policy) {
  return fmt::format("{:.2f}% goodput", 100 * policy.goodput());
}

/// Writes the verdict for a tie. It is a true tie if the runs are identical or the difference is negligible.
/// Otherwise the verdict says that more runs are needed, and about how many.
void word_tie(Verdict& verdict, const Comparison& comparison) {
  constexpr double negligible = 0.0001;
  const PolicyRuns& best = *verdict.best;
  std::vector<std::string> names{best.name};
  std::vector<std::string> open;
  std::optional<int> enough = 0;
  for (const PolicyRuns* other : verdict.tied) {
    names.push_back(other->name);
    const Mean lead = best.lead_over(*other);
    if (lead.high() < negligible) continue;
    open.push_back(fmt::format("{} ({:.2f}%)", other->name, 100 * other->goodput()));
    const std::optional<int> runs = runs_to_resolve(lead, comparison.runs);
    enough = enough && runs ? std::max(enough, runs) : std::nullopt;
  }
  if (open.empty()) {
    verdict.text = fmt::format("{} tie at about {}", output::list_text(names), goodput_text(best));
    return;
  }
  verdict.rests_on.emplace_back("few_runs");
  verdict.text = fmt::format("{} leads with {}, but {} runs cannot tell it apart from {}; {}", best.name,
                             goodput_text(best), comparison.runs, output::list_text(open),
                             enough ? fmt::format("about {} runs would", *enough) : "nor would 100,000");
}

/// Writes the text of the verdict. `rivals` are the runner-up and the scenario's first qualifying policy.
void word_lead(Verdict& verdict, const Comparison& comparison, const Rivals& rivals) {
  const PolicyRuns& best = *verdict.best;
  if (rivals.empty()) {
    verdict.text = fmt::format("{} reaches {}", best.name, goodput_text(best));
  } else if (comparison.random && comparison.runs == 1) {
    verdict.rests_on.emplace_back("few_runs");
    verdict.text = fmt::format("{} leads with {}, but one history of failures cannot tell; try --runs 20",
                               best.name, goodput_text(best));
  } else if (!verdict.tied.empty()) {
    word_tie(verdict, comparison);
  } else {
    const std::vector leads = collect(rivals, [&](const PolicyRuns* rival) {
      return fmt::format("{} points ahead of {}", points_text(best.lead_over(*rival)).substr(1), rival->name);
    });
    const bool lucky = best.goodput() - rivals.front()->goodput() < luck_of_timing(best, *rivals.front());
    verdict.text = fmt::format("{} {} with {}, {}", best.name, lucky ? "leads" : "wins", goodput_text(best),
                               output::list_text(leads));
  }
}

/// Returns whether the best policy owes its place to losing nodes: it has no rival, or its steps were faster
/// than the reference overall, or it gained at least its whole lead from the faster layouts.
bool owes_place_to_losses(const PolicyRuns& best, const Rivals& rivals) {
  return rivals.empty() || best.mean(Phase::degraded).value < 0 ||
         best.layout_gain() >= best.goodput() - rivals.front()->goodput();
}

}  // namespace

bool is_tie(const Comparison& comparison, Mean difference) {
  return difference.covers_zero() || (comparison.random && !difference.margin);
}

std::string lead_text(const Comparison& comparison, Mean difference) {
  return (is_tie(comparison, difference) ? "tie: " : "") + points_text(difference);
}

Verdict verdict_of(const Comparison& comparison) {
  if (std::ranges::all_of(comparison.policies, [](const PolicyRuns& policy) { return policy.runs.empty(); }))
    return {.text = "no policy fits in memory"};
  std::vector<const PolicyRuns*> ranked;
  for (const PolicyRuns& policy : comparison.policies) {
    if (policy.can_win()) ranked.push_back(&policy);
  }
  if (ranked.empty()) return {.text = "no policy both runs to the end and keeps the optimizer's state"};
  const PolicyRuns* baseline = ranked.front();  // the first qualifying policy in the scenario
  std::ranges::stable_sort(ranked, std::greater{}, &PolicyRuns::goodput);

  const PolicyRuns& best = *ranked.front();
  Verdict verdict{&best};
  for (const PolicyRuns* other : std::span(ranked).subspan(1)) {
    if (is_tie(comparison, best.lead_over(*other))) verdict.tied.push_back(other);
  }
  Rivals rivals;
  if (ranked.size() > 1) rivals.push_back(ranked[1]);
  if (baseline != &best && baseline != ranked[1]) rivals.push_back(baseline);

  if (const std::optional<std::string> gain = best.gain_by_losing();
      gain && owes_place_to_losses(best, rivals)) {
    return {.best = &best,
            .text = fmt::format("no winner: {} reaches {}, but {}", best.name, goodput_text(best), *gain),
            .rests_on = {"slow_first_layout"},
            .is_void = true};
  }
  word_lead(verdict, comparison, rivals);
  std::erase_if(rivals, [&](const PolicyRuns* rival) { return std::ranges::count(verdict.tied, rival) > 0; });
  for (const Caveat& caveat : caveats_of(comparison, best, rivals)) {
    verdict.rests_on.push_back(caveat.kind);
    verdict.text += ". " + caveat.text;
  }
  return verdict;
}

}  // namespace elsim::study
