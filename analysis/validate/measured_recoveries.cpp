#include "analysis/validate/measured_recoveries.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/reconfig/change.hpp"
#include "measured_files.hpp"
#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"
#include "sim/job/job.hpp"

namespace elsim::validate {
namespace {

using scenario::Value;

const scenario::Node& recoveries_file() {
  static const scenario::Node file =
      scenario::parse_yaml(embedded::recoveries, "presets/measured/recoveries.yaml");
  return file;
}

const scenario::Node& job_of(const Value& setup) {
  return *recoveries_file().find("jobs")->find(setup["job"].text());
}

std::vector<int> node_list(const Value& list) {
  std::vector<int> nodes;
  for (const Value& item : list.items()) nodes.push_back(item.count(0, 1 << 20));
  return nodes;
}

/// Returns the training time that one checkpoint costs. The run goes on for long enough to complete it.
Seconds time_of_write(const scenario::Scenario& scenario) {
  planner::StepCache steps(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(steps, scenario.policies.front());
  return to_seconds(job::run_job(plans, 0).time[Phase::checkpoint]);
}

template <class Read>
Seconds time_of_change(const Value& setup, Read read) {
  const scenario::Scenario scenario = read({});
  const policy::PolicySpec& policy = scenario.policies.front();
  const Workload& workload = scenario.job.workload;
  std::vector<Phase> phases;
  for (const Value& phase : setup["phases"].items())
    phases.push_back(
        static_cast<Phase>(phase.word({output::phase_words.begin(), output::phase_words.end()})));
  // A rung's time needs no transfers to be planned, which for 100,000 GPUs saves seconds.
  if (phases == std::vector{Phase::regroup} || phases == std::vector{Phase::restart})
    return policy.recovery.time(policy.recovery.ladder.front().rung,
                                policy::job_size(workload, present(scenario.job.layout)));

  const reconfig::NodeChange change = reconfig::change_in(
      workload.cluster, node_list(setup["leave"]), node_list(setup["lost"]), setup["add"].count(0, 1 << 20));
  std::vector edits{fmt::format("cluster.nodes={}", change.remaining().size())};
  for (const scenario::Node& size : setup["to"].node().children)
    edits.push_back(fmt::format("layout.{}={}", size.key, size.text));
  planner::StepCache steps(scenario.job, Fidelity::jump);
  const TimeByPhase time =
      present(reconfig::ChangePlanner(steps, policy).plan(change, read(edits).job.layout).priced).time;
  return to_seconds(sum_of(phases, [&](Phase phase) { return time[phase]; }));
}

}  // namespace

std::vector<MeasuredRecovery> measured_recoveries() {
  std::vector<MeasuredRecovery> all;
  for (const scenario::Node& source : recoveries_file().find("cases")->children) {
    for (const scenario::Node& entry : source.children) {
      const Value row(entry);
      all.push_back({row["id"].text(), source.key, row["quantity"].text(), row["stack"].text(),
                     Seconds{row["seconds"].number(0, 1e9)},
                     Value(job_of(row))["cluster"]["nodes"].count(1 << 20),
                     row["fitted"].otherwise("true").boolean(), entry});
    }
  }
  return all;
}

Seconds predict(const MeasuredRecovery& measured, const std::optional<std::string>& stack,
                const std::string& storage) {
  const Value setup(measured.setup);
  const scenario::Node& job = job_of(setup);
  const auto read = [&](std::vector<std::string> edits) {
    edits.push_back("recovery.stack=" + stack.value_or(measured.stack));
    if (setup["rung"]) edits.push_back("recovery.ladder=" + setup["rung"].text());
    if (job.find("cluster")->find("storage") == nullptr) edits.push_back("cluster.storage=" + storage);
    if (setup["policy"]) {
      const std::string name = setup["policy"].text();
      edits.push_back("policies=" + (name == "peers" ? "{name: peers, redundancy: peers}" : name));
    }
    std::vector<scenario::Override> overrides;
    overrides.reserve(edits.size());
    for (const std::string& edit : edits) overrides.push_back({edit, measured.id});
    return scenario::read_scenario(job, measured.id, overrides);
  };
  if (!setup["write"]) return time_of_change(setup, read);
  return time_of_write(read({"until={steps: 19999}",
                             fmt::format("policies={{name: p, checkpoint: {{every: 10000 steps, mode: {}}}}}",
                                         setup["write"].text())}));
}

double median_factor(std::vector<double> ratios) {
  for (double& ratio : ratios) ratio = std::max(ratio, 1 / ratio);
  std::ranges::sort(ratios);
  return (ratios[(ratios.size() - 1) / 2] + ratios[ratios.size() / 2]) / 2;
}

}  // namespace elsim::validate
