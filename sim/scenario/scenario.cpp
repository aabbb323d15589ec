#include "sim/scenario/scenario.hpp"

#include <utility>

#include <fmt/format.h>

#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/scenario/read_failures.hpp"
#include "sim/scenario/read_policies.hpp"
#include "sim/scenario/read_recovery.hpp"
#include "sim/scenario/sections.hpp"
#include "sim/step/measured_step.hpp"

namespace elsim::scenario {
namespace {

constexpr int most_runs = 1'000'000;
constexpr std::int64_t largest_seed = (std::int64_t{1} << 53) - 1;  // JSON readers round larger numbers

void match_step_time(const Value& measured, planner::JobSpec& spec) {
  const Seconds target = measured.time(Zero::refused);
  if (!spec.layout) measured.fail("needs the layout that it was measured in; give layout.tp, pp and dp");
  const ScaledStep step = scale_to_step_time(spec.workload, *spec.layout, target);
  if (!step.reached)
    measured.fail("cannot be matched: the step's traffic alone takes {}", to_text(step.time));
  spec.workload.compute_scale = step.scale;
}

}  // namespace

const Key& scenario_key() {
  static const Key root = [] {
    return Key{"",
               {{"version", Format::count, "1", "The version of the scenario format."},
                {"name", Format::text, derived("the file's name"),
                 "The name of the scenario and of its results folder.", Affects::nothing},
                model_key(),
                cluster_key(),
                training_key(),
                layout_key(),
                calibration_key(),
                until_key(),
                failures_key(),
                events_key(),
                recovery_key(false),
                {"runs", Format::count, "1", "How many failure histories to simulate.", Affects::nothing},
                {"seed", Format::count, "1", "The seed from which those histories are drawn.", Affects::runs},
                policies_key(),
                {"sweep", Format::any, unset,
                 "A grid for [`elsim sweep`](studies.md#sweeps). Other commands ignore it."}},
               required,
               "An elsim scenario."};
  }();
  return root;
}

Scenario read_scenario(Node document, const std::filesystem::path& file,
                       const std::vector<Override>& overrides, const Constants& constants,
                       std::optional<int> run) {
  if (!document.is_map())
    fail_at(document.origin, "expected a scenario, which is a map with at least model and cluster");
  for (const Override& change : overrides) apply(change, document);

  Scenario scenario;
  expand_imports(document, file.parent_path(), scenario.notes);
  scenario.draws =
      draw_ranges(document, Value(document)["seed"].otherwise("1").integer(0, largest_seed), run);
  const Value root(std::move(document), scenario_key(), scenario.resolved);
  // The version is read first, since the keys of a later format are no mistake of the user's.
  const Value version = root["version"];
  if (version.count(most_runs) != format_version)
    version.fail("this elsim reads version {}; a later one needs a newer elsim", format_version);
  root.allow(scenario_key().format.names());
  const Value name = root["name"];
  const Node file_name{.kind = Node::Kind::scalar, .text = file.stem(), .origin = name.node().origin};
  scenario.name = read_name(name ? name : name.replaced(file_name));

  Workload& workload = scenario.job.workload;
  Calibration calibration{constants, read_calibration(root["calibration"], scenario.notes)};
  workload.compute_scale = calibration.factor("compute");
  workload.cluster = read_cluster(root["cluster"], calibration);
  workload.training = read_training(root["training"], workload.cluster.gpu, calibration);
  workload.model = read_model(root["model"], workload, calibration, scenario.notes);
  read_layout(root["layout"], scenario.job, scenario.notes);
  check_step(root, scenario.job);
  note_framework_rules(calibration.framework, root, scenario.job, scenario.notes);
  const int gpus = workload.cluster.nodes * workload.cluster.gpus_per_node;
  if (const std::optional<Layout>& layout = scenario.job.layout; layout && layout->gpus() < gpus)
    scenario.notes.push_back(
        fmt::format("the layout uses {} of the cluster's {} GPUs", layout->gpus(), gpus));
  if (const Value measured = root["training"]["step_time"]) match_step_time(measured, scenario.job);
  read_timeline(root, scenario.job, scenario.notes);
  scenario.runs = root["runs"].count(most_runs);
  scenario.job.seed = root["seed"].integer(0, largest_seed);
  scenario.policies = read_policies(root, scenario.job);
  for (const policy::PolicySpec& policy : scenario.policies)
    scenario.job.draws_rungs |= !policy.recovery.ladder.empty() && policy.recovery.ladder.front().chance < 1;
  return scenario;
}

}  // namespace elsim::scenario
