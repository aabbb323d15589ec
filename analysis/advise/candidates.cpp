#include "analysis/advise/candidates.hpp"

#include <algorithm>

#include <fmt/format.h>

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
  // These keys describe the user's storage and software, so they are copied and not searched.
  for (const std::string key : {"mode", "load", "write_time", "read_time"}) {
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
  return fmt::format(
      "{{name: advised, redundancy: {{kind: {}{}}}, checkpoint: {{every: {}{}}}, on_failure: {}}}",
      setting[Parameter::kind], sends, setting[Parameter::checkpoint_every], checkpoint_facts_,
      setting[Parameter::on_failure]);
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
