#include "analysis/plan/plan_report.hpp"

#include <limits>

#include "sim/planner/layout_evaluator.hpp"
#include "sim/scenario/limits.hpp"

namespace elsim::plan {
namespace {

// Numbers of layouts to simulate in addition to those that are listed. A small cluster gets more: simulations
// are cheap there, and unequal stages contend for links in ways that only a simulation shows.
constexpr int extra_layouts = 14;
constexpr int extra_layouts_if_small = 50;
constexpr int most_nodes_if_small = 64;
constexpr int usually_listed = 10;
constexpr double usual_passes = 2e5;

RatedLayout rate(planner::LayoutEvaluator& evaluator, const Layout& layout) {
  const Workload& workload = evaluator.workload();
  const Seconds step = scenario::checked_step(evaluator.step_time(layout));
  const double busy =
      workload.model->utilization_per_sequence() * workload.training.global_batch / layout.gpus();
  return {layout, step, evaluator.peak(layout), busy / step.value, evaluator.shortage(layout)};
}

}  // namespace

PlanReport report_plan(const scenario::Scenario& scenario, const policy::PolicySpec* policy, int nodes,
                       const planner::Pins& pins, std::optional<int> wanted) {
  const int count = wanted.value_or(usually_listed);
  const planner::JobSpec& job = scenario.job;
  // Every layout is timed in the racks that it would start in, whatever layout the scenario states.
  planner::JobSpec unstated = job;
  unstated.layout.reset();
  planner::StepCache steps(unstated, Fidelity::jump);
  planner::LayoutEvaluator evaluator(steps, policy);
  const int trials = count + (nodes <= most_nodes_if_small ? extra_layouts_if_small : extra_layouts);
  const double passes = wanted ? std::numeric_limits<double>::infinity() : usual_passes;
  const planner::Ranking ranking = evaluator.rank({.nodes = nodes,
                                                   .options = job.options,
                                                   .pins = pins,
                                                   .leaders = count,
                                                   .trials = trials,
                                                   .searches_again = planner::SearchSpace::When::in_any_doubt,
                                                   .descends = planner::SearchSpace::When::in_any_doubt,
                                                   .passes = passes});
  PlanReport report{.nodes = nodes};
  if (policy != nullptr) report.policy = policy->name;
  std::vector<RatedLayout>& layouts = report.layouts;
  for (const planner::RankedLayout& leader : ranking.leaders)
    layouts.push_back(rate(evaluator, leader.layout));

  if (job.layout && nodes_of(job.workload, *job.layout) <= nodes) {
    const RatedLayout& stated = report.stated.emplace(rate(evaluator, *job.layout));
    const bool wins = layouts.empty() || stated.step < layouts.front().step;
    const bool has_headroom =
        layouts.empty() ||
        stated.peak <= std::max(job.workload.cluster.plannable_memory(), layouts.front().peak);
    const bool listed = std::ranges::count(layouts, stated.layout, &RatedLayout::layout) > 0;
    if (wins && has_headroom && !listed && !stated.shortage && pins == planner::Pins{})
      layouts.insert(layouts.begin(), stated);
    if (std::ssize(layouts) > count) layouts.pop_back();
  }
  if (layouts.empty()) report.reason = ranking.shortage;
  return report;
}

}  // namespace elsim::plan
