#include "analysis/advise/candidates.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/words.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::advise {
namespace {

constexpr int longest_snapshot_interval = 512;  // in steps
// `never` is left out, because it wins whenever the runs happen to contain no failure that needs a
// checkpoint.
constexpr std::array checkpoint_intervals{"1min", "2min", "5min", "10min", "20min", "30min",
                                          "1h",   "2h",   "4h",   "8h",    "16h"};

std::vector<std::string> send_intervals(const std::string& payload, int microbatches) {
  if (payload.empty()) return {};
  std::vector<std::string> values{"auto"};
  if (payload != "gradients") {
    for (int steps = 1; steps <= longest_snapshot_interval; steps *= 2)
      values.push_back(output::counted(steps, "step"));
    return values;
  }
  for (int every = 1; every < 2 * microbatches; every *= 2)
    values.push_back(fmt::format("{} microbatch{}", every, every == 1 ? "" : "es"));
  return values;
}

std::vector<int> usual_spares(const Cluster& cluster) {
  std::vector<int> counts{0, cluster.spares};
  for (int count = 1; count <= std::max(cluster.nodes / 4, 4) && count <= cluster.nodes;
       count += std::max(count / 2, 1))
    counts.push_back(count);
  return counts;
}

/// Eviction can help only against nodes that are slow, or that fail more often than the others.
std::vector<std::string> evictions(const faults::FaultSpec& spec) {
  const auto slows = [](const faults::ScriptedEvent& event) { return event.speed < 1; };
  std::vector<std::string> all{""};
  if (std::ranges::any_of(spec.faults, &faults::Fault::slows) || std::ranges::any_of(spec.events, slows))
    all.insert(all.end(),
               {"{below: 0.95, after: 1min}", "{below: 0.75, after: 1min}", "{below: 0.95, after: 10min}"});
  if (spec.lemons.share > 0 || spec.trace) all.insert(all.end(), {"{failures: 2}", "{failures: 4}"});
  if (all.size() == 6) all.emplace_back("{below: 0.95, after: 1min, failures: 3}");
  return all;
}

/// The scenario's ladder says what the user's software can do. A job may still skip the first rungs.
std::vector<std::string> shorter_ladders(const scenario::Resolved& resolved) {
  std::vector<std::string> rungs;
  for (const auto& [path, text, is_literal, affects] : resolved.entries) {
    if (path.size() > 2 && path[0] == "recovery" && path[1] == "ladder")
      rungs.push_back(path.size() == 3 ? text : fmt::format("{{{}: {}}}", path.back(), text));
  }
  std::vector<std::string> all{""};
  for (std::size_t first = 1; first < rungs.size(); ++first)
    all.push_back(fmt::format("[{}]", fmt::join(std::span(rungs).subspan(first), ", ")));
  return all;
}

}  // namespace

Candidate Candidate::with(Parameter parameter, std::string value) const {
  Candidate other = *this;
  other.values[static_cast<std::size_t>(parameter)] = std::move(value);
  return other;
}

std::string Candidate::protection() const {
  const std::string& payload = (*this)[Parameter::payload];
  return (*this)[Parameter::kind] + (payload.empty() ? "" : " with " + payload);
}

CandidateSpace::CandidateSpace(const scenario::Scenario& scenario, AdviceOptions options)
    : options_(std::move(options)),
      plain_{{"none", "", "", "auto", "replan", std::to_string(scenario.job.workload.cluster.spares)}},
      horizon_(to_seconds(scenario.job.until.time.value_or(longest_run))) {
  if (options_.spares.empty()) options_.spares = usual_spares(scenario.job.workload.cluster);
  std::ranges::sort(options_.spares);
  options_.spares.erase(std::ranges::unique(options_.spares).begin(), options_.spares.end());
  if (scenario.job.trace) trace_nodes_ = scenario.job.trace->trace->nodes;
  optional_values_ = {
      {Parameter::tiers,
       {"", "[{in: host}]", "[{in: host, copies: 1}]", "[{in: host, every: 10 steps, copies: 1}]",
        "[{in: host, every: 1 step, copies: 1}]", "[{in: disk, copies: 1}]"}},
      {Parameter::patience, {"", "1min", "10min", "1h"}},
      {Parameter::evict, evictions(scenario.job)},
      {Parameter::stops, {"", "group"}},
      {Parameter::ladder, shorter_ladders(scenario.resolved)}};
  // These keys describe the user's storage and software, so they are copied and not searched.
  for (const std::string key : {"mode", "load", "write_time", "read_time", "keep"}) {
    if (const auto value = scenario.resolved.text_of("policies.#0.checkpoint." + key))
      checkpoint_facts_ += fmt::format(", {}: {}", key, *value);
  }
}

std::vector<Candidate> CandidateSpace::protections(const Candidate& setting) const {
  std::vector<Candidate> all;
  for (const scenario::RedundancyKind& kind : scenario::Registration<scenario::RedundancyKind>::all()) {
    for (const std::string payload : {"gradients", "state", "weights", ""}) {
      if (payload == "weights" && !options_.lossy) continue;
      all.push_back(setting.with(Parameter::kind, kind.word)
                        .with(Parameter::payload, payload)
                        .with(Parameter::send_every, payload.empty() ? "" : "auto"));
    }
  }
  return all;
}

std::vector<std::string> CandidateSpace::values(Parameter parameter, const Candidate& setting,
                                                int microbatches) const {
  if (parameter == Parameter::send_every) return send_intervals(setting[Parameter::payload], microbatches);
  if (optional_values_.contains(parameter)) return optional_values_.at(parameter);
  std::vector<std::string> all;
  if (parameter == Parameter::checkpoint_every) {
    all.emplace_back("auto");
    for (const char* every : checkpoint_intervals) {
      if (scenario::parse_time(every) <= horizon_ / 2) all.emplace_back(every);
    }
  } else if (parameter == Parameter::on_failure) {
    for (const scenario::Response& response : scenario::Registration<scenario::Response>::all()) {
      if (!response.changes_batch || options_.lossy) all.push_back(response.word);
    }
  } else {
    for (const int count : options_.spares) all.push_back(std::to_string(count));
  }
  return all;
}

std::string CandidateSpace::policy_yaml(const Candidate& setting) const {
  std::string sends;
  if (const std::string& payload = setting[Parameter::payload]; !payload.empty())
    sends = fmt::format(", payload: {}, send_every: {}", payload, setting[Parameter::send_every]);
  const auto optional = [&](Parameter parameter, const char* form) {
    return setting[parameter].empty() ? "" : fmt::format(fmt::runtime(form), setting[parameter]);
  };
  return fmt::format(
      "{{name: advised, redundancy: {{kind: {}{}}}, checkpoint: {{every: {}{}{}}}, on_failure: {}{}{}{}{}}}",
      setting[Parameter::kind], sends, setting[Parameter::checkpoint_every], checkpoint_facts_,
      optional(Parameter::tiers, ", tiers: {}"), setting[Parameter::on_failure],
      optional(Parameter::patience, ", patience: {}"), optional(Parameter::evict, ", evict: {}"),
      optional(Parameter::stops, ", stops: {}"), optional(Parameter::ladder, ", recovery: {{ladder: {}}}"));
}

std::vector<scenario::Override> CandidateSpace::changes(const Candidate& setting) const {
  std::vector<scenario::Override> all{{"policies=[" + policy_yaml(setting) + "]", "advise"},
                                      {"cluster.spares=" + setting[Parameter::spares], "advise"}};
  // Pin the trace's node count. Otherwise more spares would dilute the trace and make each node fail less
  // often.
  if (trace_nodes_) all.push_back({fmt::format("failures.trace_nodes={}", *trace_nodes_), "advise"});
  return all;
}

}  // namespace elsim::advise
