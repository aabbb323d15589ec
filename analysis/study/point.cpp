#include "analysis/study/point.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "analysis/study/digest.hpp"
#include "policies/policies.hpp"

namespace elsim::study {
namespace {

/// A file counts by what it holds, wherever it is.
std::string line_of(const scenario::Resolved::Entry& entry, std::size_t skipped) {
  const std::string contents = entry.text.starts_with('/') ? digest_of_contents(entry.text) : "";
  return fmt::format("{}={}\n", fmt::join(std::span(entry.path).subspan(skipped), "."),
                     contents.empty() ? entry.text : contents);
}

/// A key that is newer than 1.0.0 leaves the digests alone while it has its default, so that shards which
/// different releases made of one sweep still merge.
bool is_new_default(const scenario::Resolved::Entry& entry) {
  static const std::map<std::string, std::string> defaults{
      {"billing", "reserved"}, {"headroom", "2%"}, {"load", "once"}};
  const auto found = defaults.find(entry.path.back());
  return found != defaults.end() && found->second == entry.text;
}

bool shapes_steps(const std::vector<std::string>& path, const Cluster& cluster) {
  const std::string& section = path.front();
  // Spares let the job keep its groups inside NVLink racks.
  if (section == "cluster" && path.back() == "spares") return cluster.racks.nvlink;
  if (section == "cluster") return path.back() != "billing" && path.back() != "price_per_gpu_hour";
  return section != "until" && section != "failures" && section != "events" && section != "seed";
}

}  // namespace

scenario::Scenario ScenarioSource::read(const std::vector<scenario::Override>& changes) const {
  std::vector<scenario::Override> all = overrides;
  all.insert(all.end(), changes.begin(), changes.end());
  return scenario::read_scenario(document, file, policies::policy_registry(), all);
}

Point point_of(const scenario::Scenario& scenario, std::vector<scenario::Override> changes, Fidelity fidelity,
               Detail detail) {
  Point point{.changes = std::move(changes),
              .fidelity = fidelity,
              .detail = detail,
              .random = scenario.job.is_random(),
              .runs = scenario.runs};
  std::string machines = fidelity == Fidelity::exact ? "exact\n" : "";
  std::string timeline = detail == Detail::run_log ? "story\n" : "";
  std::vector<std::string> copies(scenario.policies.size());
  std::vector<std::string> decisions(scenario.policies.size());
  for (const scenario::Resolved::Entry& entry : scenario.resolved.entries) {
    const std::string& section = entry.path.front();
    if (entry.path.back() == "name" && (section == "name" || section == "policies")) continue;
    if (section == "runs" || section == "recovery") continue;  // each policy has its own `recovery`
    if (is_new_default(entry)) continue;
    if (section == "policies") {
      (entry.path.at(2) == "redundancy" ? copies : decisions).at(std::stoul(entry.path[1].substr(1))) +=
          line_of(entry, 2);
    } else {
      (shapes_steps(entry.path, scenario.job.workload.cluster) ? machines : timeline) += line_of(entry, 0);
    }
  }
  const std::string family = digest(machines);
  const std::string history = digest(timeline);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const std::string lane = digest(family + copies[i]);
    point.cases.push_back({scenario.policies[i].name, digest(lane + history + decisions[i]), family, lane});
  }
  return point;
}

ScenarioInfo about(const scenario::Scenario& scenario) {
  const faults::Until& until = scenario.job.until;
  return {scenario.name,
          fmt::format("{}, for {}", output::describe(scenario.job.workload),
                      until.time ? to_text(to_seconds(*until.time))
                                 : output::counted(static_cast<double>(until.steps), "step")),
          until.time.has_value(), scenario.notes,
          output::Json::parse(output::document_text(scenario, output::Json::object()))["scenario"].dump()};
}

}  // namespace elsim::study
