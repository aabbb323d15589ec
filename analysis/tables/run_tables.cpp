#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/tables/study_tables.hpp"
#include "analysis/verdict.hpp"
#include "analysis/words.hpp"

namespace elsim {
namespace {

std::string mean_time(const Series& policy, Column column) {
  return to_text(Seconds{policy.mean(column).value});
}

std::string recoveries_of(const Series& policy) {
  std::vector<std::string> counts;
  for (const Source source : sources) {
    const double count = policy.mean(source).value;
    const int decimals = policy.runs.size() > 1 ? 1 : 0;
    if (count > 0)
      counts.push_back(count < 0.05 ? fmt::format("{:.1g} {}", count, word(source))
                                    : fmt::format("{:.{}f} {}", count, decimals, word(source)));
  }
  return counts.empty() ? "-" : fmt::format("{}", fmt::join(counts, ", "));
}

TableRow time_row(const Series& policy, bool timed) {
  if (policy.runs.empty()) return {policy.name, "infeasible"};
  const std::string goodput = to_text(Figure::goodput, policy.mean(Figure::goodput));
  return {
      policy.name,
      policy.stalled() ? "stalled at " + goodput : goodput,
      timed ? fmt::format("{:.0f}", policy.mean(Figure::steps).value) : mean_time(policy, Figure::elapsed_s),
      mean_time(policy, Phase::redundancy),
      mean_time(policy, Phase::checkpoint),
      mean_time(policy, Phase::lost_work),
      mean_time(policy, Figure::downtime_s),
      mean_time(policy, Phase::degraded),
      recoveries_of(policy)};
}

std::string against_best(const Comparison& comparison, const Series& policy, const Series* best) {
  if (best == nullptr) return "-";
  if (best == &policy) return "best";
  const Mean lead = policy.lead_over(*best);
  return (is_tie(comparison, lead) ? "tie: " : "") + points_text(lead);
}

/// Of the first failure in the first run that memory could not serve while a copy was missing.
std::optional<std::string> unprotected_note(const Series& policy) {
  if (policy.story == nullptr) return std::nullopt;
  for (const Story::Stop& stop : policy.story->stops) {
    if (!stop.unprotected ||
        (stop.source != word(Source::checkpoint) && stop.source != word(Source::scratch)))
      continue;
    return fmt::format(
        "{} trained unprotected for {}{}: a copy was missing, and the failure at {} could not be recovered "
        "from memory.",
        policy.name, to_text(Seconds{(*policy.runs.front())[Figure::unprotected_s]}),
        policy.runs.size() > 1 ? " of its first run" : "", to_text(Seconds{stop.at_s}));
  }
  return std::nullopt;
}

/// "A checkpoint is written every 30 min (a, b) or 2 h (c)."
std::string checkpoint_intervals_text(const Comparison& comparison) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Series& policy : comparison.policies) {
    if (policy.runs.empty() || std::isnan(policy.mean(Figure::checkpoint_every_s).value)) continue;
    const std::string every = mean_time(policy, Figure::checkpoint_every_s);
    auto group = std::ranges::find(groups, every, [](const auto& entry) { return entry.first; });
    if (group == groups.end()) group = groups.insert(group, {every, {}});
    group->second.push_back(policy.name);
  }
  std::vector<std::string> parts;
  parts.reserve(groups.size());
  for (const auto& [every, names] : groups)
    parts.push_back(names.size() == comparison.policies.size()
                        ? every
                        : fmt::format("{} ({})", every, fmt::join(names, ", ")));
  return parts.empty() ? "" : fmt::format("A checkpoint is written every {}.", fmt::join(parts, " or "));
}

/// Finish times differ in their third or fourth digit.
std::string finish_text(std::optional<Seconds> time) {
  if (!time) return "never";
  if (*time < Seconds{3600}) return fmt::format("{:.1f} s", time->value);
  return *time < Seconds{4 * 86400} ? fmt::format("{:.2f} h", time->value / 3600)
                                    : fmt::format("{:.2f} d", time->value / 86400);
}

}  // namespace

std::vector<std::string> run_heading(const About& about, const Comparison& comparison) {
  std::vector<std::string> lines{about.job};
  if (comparison.runs > 1)
    lines.back() += fmt::format("; means of {} runs, with 95% intervals", comparison.runs);
  const Opening& opening = *comparison.policies.front().opening;
  if (!opening.reference_layout.empty())
    lines.push_back(fmt::format("An unprotected step takes {} ({}).",
                                to_text(Seconds{opening.reference_step_s}), opening.reference_layout));
  if (const std::string intervals = checkpoint_intervals_text(comparison); !intervals.empty())
    lines.push_back(intervals);
  return lines;
}

std::vector<TableRow> time_rows(const About& about, const Comparison& comparison) {
  std::vector<TableRow> rows{{"policy", "goodput", about.timed ? "steps" : "elapsed", "redundancy",
                              "checkpoint", "lost work", "downtime", "degraded", "recoveries"}};
  for (const Series& policy : comparison.policies) rows.push_back(time_row(policy, about.timed));
  return rows;
}

std::vector<TableRow> decision_rows(const About& about, const Comparison& comparison) {
  const bool priced = std::ranges::any_of(comparison.policies, [](const Series& policy) {
    return !policy.runs.empty() && policy.mean(Figure::cost).value > 0;
  });
  TableRow header{"policy", "points from best"};
  if (!about.timed) header.insert(header.end(), {"median finish", "95% finish by"});
  if (priced) header.insert(header.end(), {"cost", "per 1B tokens"});
  header.emplace_back("fell back");

  std::vector<TableRow> rows{header};
  const Series* best = judge(comparison).best;
  for (const Series& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    TableRow row{policy.name, against_best(comparison, policy, best)};
    if (!about.timed)
      row.insert(row.end(), {finish_text(policy.finish(0.5)), finish_text(policy.finish(0.95))});
    if (priced) {
      const std::optional<double> rate = policy.cost_per_billion_tokens();
      row.insert(row.end(), {to_text(Figure::cost, policy.mean(Figure::cost)),
                             rate ? fmt::format("{:.2f}", *rate) : "-"});
    }

    const std::optional<double> fallbacks = policy.fallback_rate();
    row.push_back(fallbacks ? fmt::format("{:.3g}%", 100 * *fallbacks) : "-");
    rows.push_back(row);
  }
  return rows;
}

std::vector<std::string> policy_notes(const Comparison& comparison) {
  std::vector<std::string> notes;
  for (const Series& policy : comparison.policies) {
    if (policy.runs.empty())
      notes.push_back(fmt::format("{} is infeasible: {}.", policy.name, policy.opening->infeasible));
    if (const auto reason = policy.stalled())
      notes.push_back(fmt::format("{} stalled: {}.", policy.name, *reason));
    if (const std::optional<std::string> note = unprotected_note(policy)) notes.push_back(*note);
    if (!policy.opening->lossy) continue;
    notes.push_back(fmt::format(
        "{} is lossy, so it cannot win: it does not copy the optimizer's state ({}).", policy.name,
        counted(std::round(policy.mean(Figure::optimizer_resets).value * 10) / 10, "reset")));
  }
  return notes;
}

std::string run_tables(const About& about, const Comparison& comparison) {
  std::string text =
      fmt::format("{}: {}\n\n{}\n", about.name, fmt::join(run_heading(about, comparison), "\n"),
                  format_table(time_rows(about, comparison)));
  const std::vector<TableRow> decisions = decision_rows(about, comparison);
  if (decisions.size() > 1 && (comparison.runs > 1 || !about.timed)) text += format_table(decisions) + '\n';
  if (const std::vector<TableRow> incidents = incident_rows(comparison); !incidents.empty())
    text += fmt::format("{}:\n{}\n", incident_legend, format_table(incidents));
  for (const std::string& note : policy_notes(comparison)) text += note + '\n';
  return fmt::format("{}Verdict: {}.\n", text, judge(comparison).text);
}

}  // namespace elsim
