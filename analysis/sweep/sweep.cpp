#include "analysis/sweep/sweep.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/words.hpp"
#include "analysis/study/collect.hpp"
#include "analysis/study/verdict.hpp"

namespace elsim::sweep {
namespace {

/// Returns whether the key is something that a user chooses, as opposed to a condition such as a failure
/// rate. A key with a single value also counts.
bool is_a_choice(const Dimension& dimension) {
  const std::string& key = dimension.key;
  return dimension.values.size() == 1 || key.starts_with("policies") || key.starts_with("layout") ||
         key == "cluster.spares";
}

/// Names the best point and policy. Goodput is comparable only between points with the same reference step,
/// so other points are compared by tokens per second.
std::string highest_of(const Sweep& sweep, const study::Comparisons& comparisons) {
  const bool paid = std::ranges::count(sweep.shown, "paid_goodput") > 0;
  const study::Column column = paid ? "paid_goodput" : "goodput";
  const auto reference = [](const study::Comparison& of) {
    return of.policies.front().start->reference_step_s;
  };
  const bool one_reference =
      std::ranges::adjacent_find(comparisons, std::not_equal_to{}, reference) == comparisons.end();
  std::string text;
  double highest = -1;
  for (std::size_t point = 0; point < comparisons.size(); ++point) {
    const study::Verdict verdict = study::verdict_of(comparisons[point]);
    if (!verdict.has_leader()) continue;
    const study::PolicyRuns* best = verdict.best;
    const study::Mean share = best->mean(column);
    const double pace = best->mean("tokens").value / best->mean("elapsed_s").value;
    const double score =
        one_reference || share.value == 0 ? share.value : pace * share.value / best->goodput();
    if (score <= highest) continue;
    highest = score;
    text = one_reference ? fmt::format("the highest mean {} is {}", column->name, to_text(column, share))
                         : fmt::format("the most tokens a second{} is {:.0f}",
                                       paid ? ", with spares charged," : "", score);
    text += fmt::format(", of {} at {}", best->name, sweep.name_of(point));
  }
  return text;
}

/// Returns a sentence for each kind of caveat in the points' verdicts, with the number of points that have
/// it.
std::string caveats_over(const study::Comparisons& comparisons) {
  const std::vector<std::pair<std::string, std::string>> phrases{
      {"smaller_batch", "the best policy trains on a smaller batch"},
      {"timing", "a lead is smaller than the luck of the timing"},
      {"recovery_times", "most of a lead comes from the regroup and restart times, which are inputs"},
      {"overloaded_links", "a policy's sends overload the links"},
      {"slow_first_layout", "losing nodes looks like a gain, since the first layout is slow"}};
  std::map<std::string, int> counts;
  for (const study::Comparison& comparison : comparisons) {
    for (const std::string& kind : study::verdict_of(comparison).rests_on) ++counts[kind];
  }
  std::string text;
  for (const auto& [kind, phrase] : phrases) {
    if (counts[kind] > 0) text += fmt::format(". At {}, {}", output::counted(counts[kind], "point"), phrase);
  }
  return text;
}

}  // namespace

std::vector<std::size_t> Sweep::place_of(std::size_t point) const {
  std::vector<std::size_t> place(dimensions.size());
  for (std::size_t i = dimensions.size(); i-- > 0;) {
    place[i] = point % dimensions[i].values.size();
    if (!dimensions[i].follows) point /= dimensions[i].values.size();
  }
  return place;
}

std::vector<std::string> Sweep::values_at(std::size_t point) const {
  std::vector<std::string> values;
  for (const std::size_t value : place_of(point)) values.push_back(dimensions[values.size()].values[value]);
  return values;
}

std::string Sweep::name_of(std::size_t point) const {
  std::vector<std::string> pairs = values_at(point);
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = dimensions[i].key + "=" + pairs[i];
  return fmt::format("{}", fmt::join(pairs, ", "));
}

std::vector<std::string> Sweep::policy_names() const {
  std::vector<std::string> names;
  for (const study::Point& point : points) {
    for (const study::Case& each : point.cases) {
      if (std::ranges::find(names, each.name) == names.end()) names.push_back(each.name);
    }
  }
  return names;
}

std::vector<study::Column> Sweep::shown_columns() const {
  return study::collect(shown, [](const std::string& name) { return study::Column(name.c_str()); });
}

study::Comparisons compare_points(const Sweep& sweep, const study::Records& records) {
  return study::collect(sweep.ranges, [&](const study::RunRange& range) {
    return study::compare(sweep.points[range.point], records, range.end);
  });
}

std::string sweep_verdict(const Sweep& sweep, const study::Comparisons& comparisons) {
  std::map<std::string, int> wins;
  int ties = 0;
  int void_points = 0;
  for (const study::Comparison& comparison : comparisons) {
    const study::Verdict verdict = study::verdict_of(comparison);
    if (const std::optional<std::string> winner = verdict.winner()) {
      ++wins[*winner];
    } else {
      ++(verdict.has_leader() ? ties : void_points);
    }
  }
  const std::string caveats = caveats_over(comparisons);
  if (void_points == std::ssize(comparisons)) return "no policy qualifies at any point" + caveats;
  std::vector<std::string> names = sweep.policy_names();
  if (names.size() == 1) return highest_of(sweep, comparisons) + caveats;

  std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return wins[name]; });
  std::vector<std::string> clauses;
  for (const std::string& name : names) {
    if (wins[name] > 0) clauses.push_back(fmt::format("{} wins {}", name, wins[name]));
  }
  const bool single = comparisons.front().random && comparisons.front().runs == 1;
  if (ties > 0)
    clauses.push_back(
        fmt::format("{} {}", ties, single ? "cannot be told from one history (try --runs 20)" : "tied"));
  if (void_points > 0) clauses.push_back(fmt::format("no policy qualifies at {}", void_points));
  const std::string text =
      fmt::format("of {}, {}", output::counted(static_cast<double>(comparisons.size()), "point"),
                  fmt::join(clauses, ", "));
  // Name the best point only if all keys are choices. It is no surprise that rare failures or fast links are
  // best.
  const bool choices = std::ranges::all_of(sweep.dimensions, is_a_choice);
  return text + (choices ? "; " + highest_of(sweep, comparisons) : "") + caveats;
}

}  // namespace elsim::sweep
