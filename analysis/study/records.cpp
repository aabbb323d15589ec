#include "analysis/study/records.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "sim/job/stop_report.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/planner/overload.hpp"
#include "sim/planner/send_interval.hpp"
#include "sim/scenario/limits.hpp"

namespace elsim::study {

namespace {

/// Lists the keys in which the second layout differs: "layout.schedule: zero-bubble, layout.tp: 2".
std::string keys_that_differ(const Workload& workload, const Layout& from, const Layout& to) {
  const output::Json before = output::layout_json(workload, from);
  const output::Json after = output::layout_json(workload, to);
  std::vector<std::string> keys;
  for (const auto& [key, value] : after.items()) {
    if (key == "vacant" || key == "batch" || before.value(key, output::Json()) == value) continue;
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    keys.push_back("layout." + key + (value.is_array() ? "" : ": " + text));
  }
  return fmt::format("{}", fmt::join(keys, ", "));
}

Evidence evidence_of(recovery::PlanCache& plans, const job::Outcome& run) {
  Evidence evidence{run.smallest_batch.value_or(0), run.lost_work_variance,
                    to_seconds(run.layout_gain).value};
  if (const std::optional<Layout>& first = plans.layouts().first_layout(); first && run.faster_layout)
    evidence.faster_keys = keys_that_differ(plans.workload(), *first, *run.faster_layout);
  return evidence;
}

output::Json stack_json(const policy::Stack& stack, policy::JobSize size) {
  if (stack == policy::Stack{}) return nullptr;
  return {{"scheduler", stack.scheduler.at(size).value},
          {"process_start", stack.process_start.at(size).value},
          {"communicators", stack.communicators.at(size).value},
          {"warm_up", stack.warm_up.at(size).value},
          {"snapshot", stack.snapshot.time.at(size).value},
          {"save", stack.save.time.at(size).value},
          {"load", stack.load.time.at(size).value},
          {"move", stack.move.time.at(size).value}};
}

/// Returns the recovery times and the intervals of the tiers that hold in the layout, stated or derived.
output::Json derived_json(recovery::PlanCache& plans, const Layout& layout) {
  const policy::RecoverySpec& spec = plans.policy().recovery;
  const policy::JobSize size = policy::job_size(plans.workload(), layout);
  output::Json times{{"detect", spec.detect.value}};
  for (const policy::Rung rung : policy::rungs) times[output::word(rung)] = spec.time(rung, size).value;
  output::Json intervals = output::Json::object();
  for (const auto& tier : plans.policy().checkpointing->options().node_tiers) {
    const std::optional<Seconds> every = job::checkpoint_every(
        plans.configuration(layout, plans.racks_of(starting_nodes(plans.workload(), layout))), tier.tier);
    intervals[output::word(tier.tier)] = every ? output::Json(every->value) : output::Json();
  }
  const ReplicationPlan replication = plans.policy().replicate(Placement(plans.workload(), layout));
  output::Json sends;
  if (replication.takes_snapshots())
    sends["steps"] =
        output::or_null(replication.every_steps > 0 ? std::optional(replication.every_steps) : std::nullopt);
  for (const SendEvery& stage : replication.send_every) sends["microbatches"].push_back(stage.previous);
  return {{"recovery_s", times},
          {"stack_s", stack_json(spec.stack, size)},
          {"tier_every_s", intervals},
          {"send_every", sends}};
}

/// Warns if the job's memory would not survive the failure of one node, though the policy counts on that.
std::optional<std::string> exposure_warning(recovery::PlanCache& plans, const Layout& layout) {
  const planner::JobSpec& spec = plans.spec();
  using Kind = faults::ScriptedEvent::Kind;
  const auto harms = [](const auto& event) { return event.kind == Kind::fail || event.kind == Kind::crash; };
  const bool fails = !spec.faults.empty() || spec.trace || std::ranges::any_of(spec.events, harms);
  const policy::PolicySpec& policy = plans.policy();
  if (!fails || !policy.redundancy->traits().uses_peers ||
      !policy.checkpointing->options().node_tiers.empty())
    return std::nullopt;
  const policy::Rung first =
      policy.recovery.ladder.empty() ? policy::Rung::regroup : policy.recovery.ladder.front().rung;
  if (first == policy::Rung::restart && policy.redundancy->traits().keeps_copies)
    return "every recovery is a restart, which no copy in memory survives; put regroup or respawn on the "
           "ladder";
  if (nodes_of(spec.workload, layout) == 1)
    return "the job runs on one node, so nothing of it survives that node's failure in memory";
  const recovery::Configuration& start = plans.configuration(layout, {});
  if (!start.replication.copies.empty()) return std::nullopt;
  state::StateStore store(spec.workload, start.live, start.copies);
  store.lose(0);
  const state::RestorePoint restore = store.newest(start.replication);
  if (restore.in_memory()) return std::nullopt;
  return restore.weights_survive
             ? "ZeRO leaves no second copy of the optimizer's state on another node, so failures fall back "
               "to the checkpoint; use zero: 0, a shard_group or a redundancy that keeps copies"
             : "no dp peer on another node has the same weights, so failures fall back to the checkpoint";
}

}  // namespace

PolicyStart policy_start_of(recovery::PlanCache& plans) {
  planner::StepCache& step_cache = plans.step_cache();
  PolicyStart start{.infeasible = plans.layouts().obstacle().value_or(""), .layout = "null"};
  if (const std::optional<Layout>& reference = step_cache.reference_layout()) {
    start.reference_layout = output::describe(*reference);
    start.reference_step_s = scenario::checked_step(to_seconds(step_cache.reference_step())).value;
  }
  const std::optional<Layout>& layout = plans.layouts().first_layout();
  if (!layout) return start;
  start.layout = output::layout_json(step_cache.spec().workload, *layout).dump();
  if (!start.infeasible.empty()) return start;

  const Placement placement(step_cache.spec().workload, *layout);
  const ReplicationPlan replication = plans.policy().replicate(placement);
  start.microbatches = layout->microbatches();
  start.step_s = scenario::checked_step(plans.layouts().step_time(*layout)).value;
  start.lossy = replication.lossy();
  start.uses_memory = plans.policy().recovers_from_nodes();
  start.derived = derived_json(plans, *layout).dump();
  start.grows = std::ranges::any_of(step_cache.spec().events, [&](const faults::ScriptedEvent& event) {
    return event.size > placement.fabric().nodes();
  });
  for (const auto& warning : {exposure_warning(plans, *layout), split_group_warning(placement)}) {
    if (warning) start.warnings.push_back(*warning);
  }
  start.global_batch = step_cache.spec().workload.training.global_batch;
  const planner::InterruptionRates rates =
      planner::interruption_rates(step_cache.spec(), plans.policy(), *layout, Seconds{start.step_s});
  start.sends_in_vain = replication.sends_gradients() && rates.all > 0 && rates.in_place == 0 &&
                        std::ranges::min(replication.copies, {}, &Copy::every).every < start.microbatches;
  if (const auto overload = planner::find_overload(step_cache, placement, replication))
    start.overload = to_text(*overload);
  return start;
}

RunRecord record_of(recovery::PlanCache& plans, const job::Outcome& run) {
  RunRecord record{.stalled = run.stalled.value_or(""), .evidence = evidence_of(plans, run)};
  for (const Figure& figure : figures())
    record.figures.push_back(figure.measure(run, plans.workload().cluster));
  return record;
}

}  // namespace elsim::study
