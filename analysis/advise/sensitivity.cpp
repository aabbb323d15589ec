// Measures how much the advice depends on the scenario's assumptions.

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/advise/advice.hpp"
#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::advise {
namespace {

/// Returns whether the input is one to vary: a rate or time of failures, a key of `recovery` or of the
/// storage, or the bandwidth between nodes. `key` is `path` joined with dots.
bool is_assumption(const std::vector<std::string>& path, const std::string& key) {
  const std::set<std::string> of_failures{"node_mtbf", "repair", "mean", "rate_scale", "unnoticed"};
  if (std::ranges::count(path, "between") > 0) return false;  // Every run already draws such an input.
  if (path.front() == "failures") return of_failures.contains(path.back());
  return path.front() == "recovery" || key == "cluster.inter_node.bandwidth" ||
         key.starts_with("cluster.storage.");
}

/// Returns the scenario's values, with the times of the rungs that come from a stack, and without the times
/// that nothing in the scenario uses.
std::vector<scenario::Resolved::Entry> inputs_of(const scenario::Scenario& scenario) {
  const policy::RecoverySpec& recovery = scenario.policies.front().recovery;
  const Cluster& cluster = scenario.job.workload.cluster;
  std::vector<scenario::Resolved::Entry> inputs = scenario.resolved.entries;
  for (const policy::Rung rung : policy::rungs) {
    const Seconds time = recovery.time(rung, {cluster.nodes, cluster.nodes * cluster.gpus_per_node});
    inputs.push_back({{"recovery", output::word(rung)}, fmt::format("{:.3g}s", time.value)});
  }
  const auto has = [&](faults::Fault::Kind fault, faults::ScriptedEvent::Kind event) {
    return std::ranges::count(scenario.job.faults, fault, &faults::Fault::kind) +
               std::ranges::count(scenario.job.events, event, &faults::ScriptedEvent::kind) >
           0;
  };
  std::erase_if(inputs, [&](const scenario::Resolved::Entry& entry) {
    const std::string& key = entry.path.back();
    return (key == "hang_timeout" && !has(faults::Fault::Kind::hang, faults::ScriptedEvent::Kind::hang)) ||
           (key == "link_timeout" && !has(faults::Fault::Kind::flap, faults::ScriptedEvent::Kind::flap)) ||
           (key == "respawn" && recovery.ladder.empty() && !recovery.standby);
  });
  return inputs;
}

/// Multiplies a quantity by `factor`, and keeps its unit if it is written with a single one. Returns nothing
/// if the text is zero or is not a quantity.
std::optional<std::string> scaled(const std::string& text, double factor) {
  const std::size_t unit = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = scenario::parse_number(text.substr(0, unit));
  if (number && text.find_first_of("0123456789", unit) == std::string::npos)
    return *number > 0 ? std::optional(fmt::format("{:g}{}", *number * factor, text.substr(unit)))
                       : std::nullopt;
  if (const std::optional<Seconds> time = scenario::parse_time(text); time && time->value > 0)
    return fmt::format("{:g}s", time->value * factor);
  if (const std::optional<Bandwidth> rate = scenario::parse_bandwidth(text))
    return fmt::format("{:g}GB/s", rate->value * factor / 1e9);
  return std::nullopt;
}

/// One changed value of one input. The rivals' points for it are consecutive, starting at `first_point`.
struct Variation {
  std::size_t assumption = 0;  // The index of the input among the sensitivities.
  std::string value;
  std::size_t first_point = 0;
};

/// Appends a point for each rival with the overrides `more`. Adds none and returns false if any is invalid.
bool add_rivals(std::vector<study::Point>& points, const study::ScenarioSource& source,
                const std::vector<Rival>& rivals, const std::vector<scenario::Override>& more) {
  const std::size_t before = points.size();
  try {
    for (Rival rival : rivals) {
      rival.changes.insert(rival.changes.end(), more.begin(), more.end());
      points.push_back(study::point_of(source.read(rival.changes), rival.changes));
      points.back().cases.front().name = rival.name;
    }
  } catch (const InputError&) {
    points.resize(before);
  }
  return points.size() > before;
}

/// Compares the rivals at one changed value. The first rival is the advised one and, with `has_baseline`, the
/// second is plain checkpointing. Returns nothing if either of those cannot start.
std::optional<Sensitivity::Side> side_of(std::span<const study::Point> rivals, const study::Records& records,
                                         bool has_baseline, int runs) {
  std::vector<study::PolicyRuns> all;
  for (const study::Point& point : rivals)
    all.push_back(study::compare(point, records, runs).policies.front());
  if (all.front().runs.empty() || (has_baseline && all[1].runs.empty())) return std::nullopt;
  Sensitivity::Side side{.score = all[0].mean(advice_score)};
  if (has_baseline) side.gain = all[0].lead_over(all[1], advice_score);
  // The advice is overtaken by the rival with the largest lead whose confidence interval is above zero.
  double largest = 0;
  for (const study::PolicyRuns& other : all) {
    if (other.runs.empty() || other.stalled()) continue;
    const study::Mean lead = other.lead_over(all.front(), advice_score);
    if (lead.low() <= 0 || lead.value <= largest) continue;
    largest = lead.value;
    side.overtaken_by = other.name;
  }
  return side;
}

/// Returns the overrides that give the input that value, which is `factor` times its own.
std::vector<scenario::Override> changes_for(const scenario::Scenario& scenario, const std::string& key,
                                            const std::string& value, double factor) {
  // Pin the number of NICs, because it defaults to one when a scenario states the bandwidth alone.
  std::vector<scenario::Override> changes{
      {key + "=" + value, "advise"},
      {fmt::format("cluster.inter_node.nics={}", scenario.job.workload.cluster.nics), "advise"}};
  // `typical` storage has no keys of its own, so it is first replaced by its figures.
  if (key.starts_with("cluster.storage.")) {
    const output::Json resolved = output::Json::parse(study::about(scenario).resolved);
    changes.insert(changes.begin(), {"cluster.storage=" + resolved["cluster"]["storage"].dump(), "advise"});
  }
  // Scale the median with the mean, so that the distribution keeps its shape.
  if (key.ends_with(".mean")) {
    const std::string median = key.substr(0, key.rfind('.')) + ".median";
    if (const auto moved = scaled(scenario.resolved.text_of(median).value_or("0"), factor))
      changes.push_back({median + "=" + *moved, "advise"});
  }
  return changes;
}

}  // namespace

std::vector<Sensitivity> sensitivities(study::Runner& runner, const scenario::Scenario& scenario,
                                       const std::vector<Rival>& rivals, bool has_baseline, int runs) {
  std::vector<Sensitivity> all;
  std::vector<Variation> variations;
  std::vector<study::Point> points;
  for (const scenario::Resolved::Entry& entry : inputs_of(scenario)) {
    const std::string key = fmt::format("{}", fmt::join(entry.path, "."));
    if (!is_assumption(entry.path, key) || std::ranges::count(all, key, &Sensitivity::key) > 0) continue;
    for (const double factor : {0.5, 2.0}) {
      const std::optional<std::string> value = scaled(entry.text, factor);
      if (!value) continue;
      const std::vector<scenario::Override> changes = changes_for(scenario, key, *value, factor);
      const Variation variation{all.size(), *value, points.size()};
      if (add_rivals(points, runner.source(), rivals, changes)) variations.push_back(variation);
    }
    all.push_back({key, entry.text});
  }
  // These are the last runs, so the progress display should expect none beyond them.
  runner.expect(0);
  runner.run_each(points, runs);

  for (const Variation& variation : variations) {
    std::optional<Sensitivity::Side> side =
        side_of(std::span(points).subspan(variation.first_point, rivals.size()), runner.records(),
                has_baseline, runs);
    if (!side) continue;
    side->value = variation.value;
    all[variation.assumption].sides.push_back(*side);
  }
  // Keep only the inputs that have a result both when halved and when doubled.
  std::erase_if(all, [](const Sensitivity& each) { return each.sides.size() < 2; });
  const auto result = [](const Sensitivity::Side& side) { return side.gain.value_or(side.score).value; };
  for (Sensitivity& each : all) each.swing = std::abs(result(each.sides[0]) - result(each.sides[1]));
  std::ranges::stable_sort(all, std::greater{}, &Sensitivity::swing);
  return all;
}

}  // namespace elsim::advise
