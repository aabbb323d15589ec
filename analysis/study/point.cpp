#include "analysis/study/point.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "analysis/study/digest.hpp"

namespace elsim::study {
namespace {

/// Returns an entry as a line to digest. A file is identified by its contents, and not by its path.
std::string line_of(const scenario::Resolved::Entry& entry, std::size_t skipped) {
  const std::string contents = entry.text.starts_with('/') ? digest_of_contents(entry.text) : "";
  return fmt::format("{}={}\n", fmt::join(std::span(entry.path).subspan(skipped), "."),
                     contents.empty() ? entry.text : contents);
}

}  // namespace

scenario::Scenario ScenarioSource::read(const std::vector<scenario::Override>& changes,
                                        std::optional<int> run) const {
  std::vector<scenario::Override> all = overrides;
  all.insert(all.end(), changes.begin(), changes.end());
  return scenario::read_scenario(document, file, all, scenario::fitted_constants(), run);
}

Point point_of(const scenario::Scenario& scenario, std::vector<scenario::Override> changes, Fidelity fidelity,
               Detail detail) {
  Point point{std::move(changes), fidelity, detail, scenario.is_random(), scenario.runs};
  std::string machines = fidelity == Fidelity::exact ? "exact\n" : "";
  std::string steps = machines;
  std::string timeline = std::array{"", "stops\n", "story\n"}.at(static_cast<std::size_t>(detail));
  std::vector<std::string> copies(scenario.policies.size());
  std::vector<std::string> decisions(scenario.policies.size());
  for (const scenario::Resolved::Entry& entry : scenario.resolved.entries) {
    using scenario::Affects;
    const Affects affects = entry.affects;
    if (affects == Affects::copies || affects == Affects::decisions) {
      // The path begins with "policies" and an index such as "#3".
      (affects == Affects::copies ? copies : decisions).at(std::stoul(entry.path[1].substr(1))) +=
          line_of(entry, 2);
    } else if (affects != Affects::nothing) {
      const bool shapes_steps = affects == Affects::steps || (affects == Affects::nvlink_steps &&
                                                              scenario.job.workload.cluster.racks.nvlink);
      const std::string line = line_of(entry, 0);
      (shapes_steps || affects == Affects::storage ? machines : timeline) += line;
      if (shapes_steps) steps += line;
    }
  }
  const std::string family = digest(steps);
  const std::string history = digest(timeline);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const std::string group = digest(digest(machines) + copies[i]);
    point.cases.push_back({scenario.policies[i].name, digest(group + history + decisions[i]), family, group});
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
