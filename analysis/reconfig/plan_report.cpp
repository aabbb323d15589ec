#include "analysis/reconfig/plan_report.hpp"

#include <limits>

#include "analysis/reconfig/judge.hpp"

namespace elsim {
namespace {

// Beyond one trial for each layout that is listed. On a small cluster they are cheap, and stages that differ
// contend for links in ways that only a trial shows.
constexpr int spare_trials = 14;
constexpr int spare_trials_if_small = 50;
constexpr int most_nodes_if_small = 64;
constexpr int usually_listed = 10;
constexpr double usual_passes = 2e5;

RatedLayout rate(Judge& judge, const Layout& layout) {
  const Workload& workload = judge.workload();
  const Seconds step = judge.step(layout);
  const double busy =
      workload.model->utilization_per_sequence() * workload.training.global_batch / layout.gpus();
  return {layout, step, judge.peak(layout), busy / step.value, judge.shortage(layout)};
}

}  // namespace

PlanReport report_plan(const Scenario& scenario, const Policy* policy, int nodes, const Pins& pins,
                       std::optional<int> wanted) {
  const int count = wanted.value_or(usually_listed);
  const JobSpec& job = scenario.job;
  Judge judge(job.workload, policy);
  const int trials = count + (nodes <= most_nodes_if_small ? spare_trials_if_small : spare_trials);
  const Ranking ranking =
      judge.rank({.nodes = nodes,
                  .conventions = job.conventions,
                  .pins = pins,
                  .leaders = count,
                  .trials = trials,
                  .passes = wanted ? std::numeric_limits<double>::infinity() : usual_passes});
  PlanReport report{.nodes = nodes};
  if (policy != nullptr) report.policy = policy->name;
  std::vector<RatedLayout>& layouts = report.layouts;
  for (const Leader& leader : ranking.leaders) layouts.push_back(rate(judge, leader.layout));

  if (job.layout && nodes_of(job.workload, *job.layout) <= nodes) {
    const RatedLayout& stated = report.stated.emplace(rate(judge, *job.layout));
    const bool wins = layouts.empty() || stated.step < layouts.front().step;
    const bool roomy = layouts.empty() ||
                       stated.peak <= std::max(job.workload.cluster.plannable_memory(), layouts.front().peak);
    const bool listed = std::ranges::count(layouts, stated.layout, &RatedLayout::layout) > 0;
    if (wins && roomy && !listed && !stated.shortage && pins == Pins{})
      layouts.insert(layouts.begin(), stated);
    if (std::ssize(layouts) > count) layouts.pop_back();
  }
  if (layouts.empty()) report.reason = ranking.shortage;
  return report;
}

}  // namespace elsim
