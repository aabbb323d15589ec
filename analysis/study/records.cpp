#include "analysis/study/records.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/planner/overload.hpp"
#include "sim/scenario/limits.hpp"

namespace elsim::study {

namespace {

/// "layout.schedule: zero-bubble, layout.tp: 2"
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

Evidence evidence_of(job::PlanCache& plans, const job::Outcome& run) {
  Evidence evidence{run.smallest_batch.value_or(0), run.lost_work_variance,
                    to_seconds(run.layout_gain).value};
  if (const std::optional<Layout>& first = plans.first_layout(); first && run.faster_layout)
    evidence.faster_keys = keys_that_differ(plans.workload(), *first, *run.faster_layout);
  return evidence;
}

}  // namespace

PolicyStart policy_start_of(job::PlanCache& plans) {
  planner::StepCache& step_cache = plans.step_cache();
  PolicyStart start{.infeasible = plans.obstacle().value_or(""), .layout = "null"};
  if (const std::optional<Layout>& reference = step_cache.reference_layout()) {
    start.reference_layout = output::describe(*reference);
    start.reference_step_s = scenario::checked_step(to_seconds(step_cache.reference_step())).value;
  }
  const std::optional<Layout>& layout = plans.first_layout();
  if (!layout) return start;
  start.layout = output::layout_json(step_cache.spec().workload, *layout).dump();
  if (!start.infeasible.empty()) return start;

  const Placement placement(step_cache.spec().workload, *layout);
  const ReplicationPlan replication = plans.policy().replicate(placement);
  start.microbatches = layout->microbatches();
  start.step_s = scenario::checked_step(plans.step_time(*layout)).value;
  start.lossy = replication.lossy();
  start.uses_memory = replication.uses_peers;
  start.grows = std::ranges::any_of(step_cache.spec().events, [&](const faults::ScriptedEvent& event) {
    return event.size > placement.fabric().nodes();
  });
  start.warnings = plans.warnings();
  if (const std::optional<std::string> split = split_group_warning(placement))
    start.warnings.push_back(*split);
  start.global_batch = step_cache.spec().workload.training.global_batch;
  if (const std::optional<planner::Overload> overload =
          planner::find_overload(step_cache, placement, replication))
    start.overload = to_text(*overload);
  return start;
}

RunRecord record_of(job::PlanCache& plans, const job::Outcome& run) {
  const Cluster& cluster = plans.workload().cluster;
  RunRecord record{.stalled = run.stalled.value_or(""), .evidence = evidence_of(plans, run)};
  const auto count = [&](Column column, std::int64_t value) { record[column] = static_cast<double>(value); };
  count(Figure::steps, run.steps);
  count(Figure::failures, run.failures);
  count(Figure::interruptions, run.interruptions);
  count(Figure::resizes, run.resizes);
  count(Figure::checkpoints, run.checkpoints);
  count(Figure::optimizer_resets, run.optimizer_resets);
  for (const state::Source source : state::sources)
    count(source, run.recoveries[static_cast<std::size_t>(source)]);
  for (std::size_t phase = 0; phase < job::phase_count; ++phase)
    record[static_cast<job::Phase>(phase)] = to_seconds(run.time.all[phase]).value;

  Time down{};
  for (const job::Phase phase : output::reconfiguration_phases) {
    if (phase != job::Phase::lost_work && phase != job::Phase::checkpoint) down += run.time[phase];
  }
  record[Figure::downtime_s] = to_seconds(down).value;
  record[Figure::elapsed_s] = to_seconds(run.elapsed).value;
  record[Figure::tokens] = std::round(run.tokens);
  record[Figure::goodput] = run.goodput();
  const bool reserved = cluster.billing == Billing::reserved;
  const Seconds paid = reserved ? to_seconds(run.elapsed) * cluster.all_nodes() : run.held;
  const double paid_nodes =
      reserved || paid == Seconds{} ? cluster.all_nodes() : paid / to_seconds(run.elapsed);
  record[Figure::paid_goodput] = run.goodput() * (cluster.nodes / paid_nodes);
  record[Figure::gpu_hours] = paid.value * cluster.gpus_per_node / 3600;
  record[Figure::cost] = cluster.price_per_gpu_hour * record[Figure::gpu_hours];
  record[Figure::checkpoint_every_s] = run.checkpoint_every ? run.checkpoint_every->value : no_figure;
  record[Figure::unprotected_s] = to_seconds(run.unprotected).value;
  record[Figure::reduced_batch_s] = to_seconds(run.reduced_batch).value;
  record[Figure::transfer_bytes] = std::round(run.transfer_bytes.value);
  return record;
}

}  // namespace elsim::study
