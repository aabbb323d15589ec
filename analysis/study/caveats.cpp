// Finds the caveats of a verdict.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/study/hinges.hpp"
#include "analysis/study/verdict.hpp"

namespace elsim::study {
namespace {

std::optional<std::string> smaller_batch(const PolicyRuns& best) {
  const int whole = best.start->global_batch;
  int smallest = whole;
  for (const RunRecord* run : best.runs) {
    if (run->evidence && run->evidence->smallest_batch > 0)
      smallest = std::min(smallest, run->evidence->smallest_batch);
  }
  if (smallest == whole) return std::nullopt;
  const int common = std::gcd(smallest, whole);
  return fmt::format(
      "For {} of {}, {} trained on a smaller batch, down to {}/{} of the global batch; what that does to the "
      "loss is not simulated",
      best.mean_time("reduced_batch_s"), best.mean_time("elapsed_s"), best.name, smallest / common,
      whole / common);
}

/// Reports a policy whose sends overload the links: the best policy if it does, and otherwise the first that
/// does.
std::optional<std::string> overloaded_links(const Comparison& comparison, const PolicyRuns& best) {
  const auto is_overloaded = [](const PolicyRuns& policy) { return !policy.start->overload.empty(); };
  const auto first = std::ranges::find_if(comparison.policies, is_overloaded);
  if (first == comparison.policies.end()) return std::nullopt;
  const PolicyRuns& named = is_overloaded(best) ? best : *first;
  const std::ptrdiff_t others = std::ranges::count_if(comparison.policies, is_overloaded) - 1;
  return fmt::format("Policy {}{} could do better, since {}", named.name,
                     others > 0 ? fmt::format(", like {} more,", others) : "", named.start->overload);
}

std::optional<std::string> stated_times(const PolicyRuns& best, const Rivals& rivals) {
  const auto share = [](const PolicyRuns& of) { return of.share_in({Phase::regroup, Phase::restart}); };
  std::vector<std::string> names;
  for (const PolicyRuns* rival : rivals) {
    const double lead = best.goodput() - rival->goodput();
    if (lead > 0 && share(*rival) - share(best) > lead / 2) names.push_back(rival->name);
  }
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "Most of its lead over {} comes from the regroup and restart times, which are inputs and not simulated",
      output::list_text(names));
}

std::optional<std::string> lucky_timing(const PolicyRuns& best, const Rivals& rivals) {
  std::vector<std::string> names;
  double widest = 0;
  for (const PolicyRuns* rival : rivals) {
    const double luck = luck_of_timing(best, *rival);
    if (best.goodput() - rival->goodput() >= luck) continue;
    names.push_back(rival->name);
    widest = std::max(widest, luck);
  }
  if (widest == 0) return std::nullopt;
  return fmt::format(
      "Its lead over {} is smaller than the luck of the timing: where the failures happen to fall is worth "
      "±{:.2g} points",
      output::list_text(names), 100 * widest);
}

std::optional<std::string> uncertain_inputs(const Comparison& comparison, const PolicyRuns& best) {
  constexpr int enough_runs = 30;
  if (uncertain_keys(comparison).empty() || comparison.policies.size() == 1) return std::nullopt;
  if (const std::vector<Hinge> hinges = hinges_of(comparison); !hinges.empty()) {
    const Hinge& first = hinges.front();
    return fmt::format("Measure {}: below about {}, {} is best, and above that {}", first.key,
                       input_text(first.key, first.threshold), first.below->name, first.above->name);
  }
  if (comparison.runs < enough_runs) return "To see which uncertain input matters, try --runs 100";
  return fmt::format(
      "No single uncertain input clearly changes the winner, and {} is best in {:.0f}% of the runs",
      best.name, 100 * win_share(comparison, best));
}

}  // namespace

double luck_of_timing(const PolicyRuns& one, const PolicyRuns& other) {
  double variance = 0;
  for (const PolicyRuns* policy : {&one, &other}) {
    const RunRecord& run = *policy->runs.front();
    if (run.evidence && run.evidence->lost_work_variance > 0)
      variance += run.evidence->lost_work_variance / std::pow(run["elapsed_s"], 2);
  }
  return 2 * std::sqrt(variance);
}

std::vector<Caveat> caveats_of(const Comparison& comparison, const PolicyRuns& best, const Rivals& rivals) {
  std::vector<Caveat> caveats;
  for (const auto& [kind, text] :
       {std::pair<const char*, std::optional<std::string>>("smaller_batch", smaller_batch(best)),
        std::pair("timing", lucky_timing(best, rivals)),
        std::pair("recovery_times", stated_times(best, rivals)),
        std::pair("overloaded_links", overloaded_links(comparison, best)),
        std::pair("uncertain_inputs", uncertain_inputs(comparison, best))}) {
    if (text) caveats.push_back({kind, *text});
  }
  return caveats;
}

}  // namespace elsim::study
