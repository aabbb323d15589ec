#include "analysis/study/records.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/documents/json.hpp"
#include "analysis/words.hpp"
#include "sim/job/overload.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/scenario/limits.hpp"

namespace elsim {

namespace {

/// "layout.schedule: zero-bubble, layout.tp: 2"
std::string keys_that_differ(const Workload& workload, const Layout& from, const Layout& to) {
  const Json before = layout_json(workload, from);
  const Json after = layout_json(workload, to);
  std::vector<std::string> keys;
  for (const auto& [key, value] : after.items()) {
    if (key == "vacant" || key == "batch" || before.value(key, Json()) == value) continue;
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    keys.push_back("layout." + key + (value.is_array() ? "" : ": " + text));
  }
  return fmt::format("{}", fmt::join(keys, ", "));
}

Evidence evidence_of(Strategy& strategy, const Outcome& run) {
  Evidence evidence{run.smallest_batch.value_or(0), run.lost_work_variance,
                    to_seconds(run.layout_gain).value};
  if (const std::optional<Layout>& first = strategy.first_layout(); first && run.faster_layout)
    evidence.faster_keys = keys_that_differ(strategy.workload(), *first, *run.faster_layout);
  return evidence;
}

}  // namespace

Opening opening_of(Strategy& strategy) {
  Catalog& catalog = strategy.catalog();
  Opening opening{.infeasible = strategy.obstacle().value_or(""), .layout = "null"};
  if (const std::optional<Layout>& reference = catalog.reference_layout()) {
    opening.reference_layout = describe(*reference);
    opening.reference_step_s = checked_step(to_seconds(catalog.reference_step())).value;
  }
  const std::optional<Layout>& layout = strategy.first_layout();
  if (!layout) return opening;
  opening.layout = layout_json(catalog.spec().workload, *layout).dump();
  if (!opening.infeasible.empty()) return opening;

  const Placement placement(catalog.spec().workload, *layout);
  const Protection protection = strategy.policy().protect(placement);
  opening.microbatches = layout->microbatches();
  opening.step_s = checked_step(strategy.step_time(*layout)).value;
  opening.lossy = protection.lossy();
  opening.uses_memory = protection.uses_peers;
  opening.grows = std::ranges::any_of(catalog.spec().events, [&](const ScriptedEvent& event) {
    return event.size > placement.fabric().nodes();
  });
  opening.warnings = strategy.warnings();
  if (const std::optional<std::string> split = split_group_warning(placement))
    opening.warnings.push_back(*split);
  opening.global_batch = catalog.spec().workload.training.global_batch;
  if (const std::optional<Overload> overload = find_overload(catalog, placement, protection))
    opening.overload = to_text(*overload);
  return opening;
}

RunRecord record_of(Strategy& strategy, const Outcome& run) {
  const Cluster& cluster = strategy.workload().cluster;
  RunRecord record{.stalled = run.stalled.value_or(""), .evidence = evidence_of(strategy, run)};
  const auto count = [&](Column column, std::int64_t value) { record[column] = static_cast<double>(value); };
  count(Figure::steps, run.steps);
  count(Figure::failures, run.failures);
  count(Figure::interruptions, run.interruptions);
  count(Figure::resizes, run.resizes);
  count(Figure::checkpoints, run.checkpoints);
  count(Figure::optimizer_resets, run.optimizer_resets);
  for (const Source source : sources) count(source, run.recoveries[static_cast<std::size_t>(source)]);
  for (std::size_t phase = 0; phase < phase_count; ++phase)
    record[static_cast<Phase>(phase)] = to_seconds(run.time.all[phase]).value;

  Time down{};
  for (const Phase phase : reconfiguration_phases) {
    if (phase != Phase::lost_work && phase != Phase::checkpoint) down += run.time[phase];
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

}  // namespace elsim
