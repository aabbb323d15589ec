// Builds the tables and notes of `elsim run`.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"
#include "analysis/study/collect.hpp"
#include "analysis/study/hinges.hpp"
#include "analysis/study/verdict.hpp"

namespace elsim::run {
namespace {

std::string recoveries_of(const study::PolicyRuns& policy) {
  std::vector<std::string> counts;
  for (const state::Source source : state::sources) {
    const double count = policy.mean(source).value;
    const int decimals = policy.runs.size() > 1 ? 1 : 0;
    if (count > 0)
      counts.push_back(count < 0.05 ? fmt::format("{:.1g} {}", count, output::word(source))
                                    : fmt::format("{:.{}f} {}", count, decimals, output::word(source)));
  }
  return counts.empty() ? "-" : fmt::format("{}", fmt::join(counts, ", "));
}

output::TableRow time_row(const study::PolicyRuns& policy, bool timed) {
  if (policy.runs.empty()) return {policy.name, "infeasible"};
  const std::string goodput = to_text("goodput", policy.mean("goodput"));
  return {policy.name,
          policy.stalled() ? "stalled at " + goodput : goodput,
          timed ? fmt::format("{:.0f}", policy.mean("steps").value) : policy.mean_time("elapsed_s"),
          policy.mean_time(Phase::redundancy),
          policy.mean_time(Phase::checkpoint),
          policy.mean_time(Phase::lost_work),
          policy.mean_time("downtime_s"),
          policy.mean_time(Phase::degraded),
          recoveries_of(policy)};
}

/// Returns a note on the first failure of the first run that came while a copy was missing and could not be
/// recovered from memory.
std::optional<std::string> unprotected_note(const study::PolicyRuns& policy) {
  if (policy.run_log == nullptr) return std::nullopt;
  for (const study::RunLog::Stop& stop : policy.run_log->stops) {
    const bool fell_back = stop.source == output::word(state::Source::checkpoint) ||
                           stop.source == output::word(state::Source::scratch);
    if (!stop.unprotected || !fell_back) continue;
    return fmt::format(
        "{} trained unprotected for {}{}: a copy was missing, and the failure at {} could not be recovered "
        "from memory.",
        policy.name, to_text(Seconds{(*policy.runs.front())["unprotected_s"]}),
        policy.runs.size() > 1 ? " of its first run" : "", to_text(Seconds{stop.at_s}));
  }
  return std::nullopt;
}

/// Returns a sentence such as "A checkpoint is written every 30 min (a, b) or 2 h (c)."
std::string checkpoint_intervals_text(const study::Comparison& comparison) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty() || std::isnan(policy.mean("checkpoint_every_s").value)) continue;
    const std::string every = policy.mean_time("checkpoint_every_s");
    auto group = std::ranges::find(groups, every, [](const auto& entry) { return entry.first; });
    if (group == groups.end()) group = groups.insert(group, {every, {}});
    group->second.push_back(policy.name);
  }
  const std::vector parts = study::collect(groups, [&](const auto& group) {
    const auto& [every, names] = group;
    if (names.size() == comparison.policies.size()) return every;
    return fmt::format("{} ({})", every, fmt::join(names, ", "));
  });
  return parts.empty() ? "" : fmt::format("A checkpoint is written every {}.", fmt::join(parts, " or "));
}

/// Formats a finish time with extra digits, because finish times often differ only in the third or fourth.
std::string finish_text(std::optional<Seconds> time) {
  if (!time) return "never";
  if (*time < Seconds{3600}) return fmt::format("{:.1f} s", time->value);
  return *time < Seconds{4 * 86400} ? fmt::format("{:.2f} h", time->value / 3600)
                                    : fmt::format("{:.2f} d", time->value / 86400);
}

}  // namespace

std::vector<std::string> run_heading(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  std::vector<std::string> lines{about.job};
  if (comparison.runs > 1)
    lines.back() += fmt::format("; means of {} runs, with 95% intervals", comparison.runs);
  const study::PolicyStart& start = *comparison.policies.front().start;
  if (!start.reference_layout.empty())
    lines.push_back(fmt::format("An unprotected step takes {} ({}).",
                                to_text(Seconds{start.reference_step_s}), start.reference_layout));
  if (const std::string intervals = checkpoint_intervals_text(comparison); !intervals.empty())
    lines.push_back(intervals);
  return lines;
}

output::Table time_rows(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  output::Table rows{{"policy", "goodput", about.timed ? "steps" : "elapsed", "redundancy", "checkpoint",
                      "lost work", "downtime", "degraded", "recoveries"}};
  for (const study::PolicyRuns& policy : comparison.policies) rows.push_back(time_row(policy, about.timed));
  return rows;
}

output::Table decision_rows(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  const bool priced = std::ranges::any_of(comparison.policies, [](const study::PolicyRuns& policy) {
    return !policy.runs.empty() && policy.mean("cost").value > 0;
  });
  output::TableRow header{"policy", "points from best"};
  if (!about.timed) header.insert(header.end(), {"median finish", "95% finish by"});
  if (priced) header.insert(header.end(), {"cost", "per 1B tokens"});
  header.emplace_back("fell back");
  const bool is_uncertain = !study::uncertain_keys(comparison).empty();
  if (is_uncertain) header.emplace_back("best in");

  output::Table rows{header};
  const study::PolicyRuns* best = study::verdict_of(comparison).best;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    output::TableRow row{policy.name, best == &policy ? "best" : "-"};
    if (best != nullptr && best != &policy)
      row.back() = study::lead_text(comparison, policy.lead_over(*best));
    if (!about.timed)
      row.insert(row.end(), {finish_text(policy.finish(0.5)), finish_text(policy.finish(0.95))});
    if (priced) {
      const std::optional<double> rate = policy.cost_per_billion_tokens();
      row.push_back(to_text("cost", policy.mean("cost")));
      row.push_back(rate ? fmt::format("{:.2f}", *rate) : "-");
    }

    const std::optional<double> fallbacks = policy.fallback_rate();
    row.push_back(fallbacks ? fmt::format("{:.3g}%", 100 * *fallbacks) : "-");
    if (is_uncertain)
      row.push_back(fmt::format("{:.0f}% of runs", 100 * study::win_share(comparison, policy)));
    rows.push_back(row);
  }
  return rows;
}

std::vector<std::string> policy_notes(const study::Comparison& comparison) {
  std::vector<std::string> notes;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty())
      notes.push_back(fmt::format("{} is infeasible: {}.", policy.name, policy.start->infeasible));
    if (const auto reason = policy.stalled())
      notes.push_back(fmt::format("{} stalled: {}.", policy.name, *reason));
    if (const std::optional<std::string> note = unprotected_note(policy)) notes.push_back(*note);
    if (!policy.start->lossy) continue;
    notes.push_back(fmt::format(
        "{} is lossy, so it cannot win: it does not copy the optimizer's state ({}).", policy.name,
        output::counted(std::round(policy.mean("optimizer_resets").value * 10) / 10, "reset")));
  }
  std::vector<std::string> in_vain;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.start->sends_in_vain) in_vain.push_back(policy.name);
  }
  if (!in_vain.empty()) {
    notes.push_back(fmt::format(
        "The sends inside a step save no work for {}, since no failure here leaves both the layout "
        "and the processes as they are. send_every: best allows for that.",
        fmt::join(in_vain, " and ")));
  }
  return notes;
}

std::string run_tables(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  std::string text =
      fmt::format("{}: {}\n\n{}\n", about.name, fmt::join(run_heading(about, comparison), "\n"),
                  output::format_table(time_rows(about, comparison)));
  const output::Table decisions = decision_rows(about, comparison);
  if (decisions.size() > 1 && (comparison.runs > 1 || !about.timed))
    text += output::format_table(decisions) + '\n';
  if (const output::Table incidents = incident_rows(comparison); !incidents.empty())
    text += fmt::format("{}:\n{}\n", incident_legend, output::format_table(incidents));
  for (const std::string& note : policy_notes(comparison)) text += note + '\n';
  return fmt::format("{}Verdict: {}.\n", text, study::verdict_of(comparison).text);
}

}  // namespace elsim::run
