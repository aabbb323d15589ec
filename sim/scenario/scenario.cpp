#include "sim/scenario/scenario.hpp"

#include <utility>

#include <fmt/format.h>

#include "sim/base/input_error.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/scenario/read_policies.hpp"
#include "sim/scenario/sections.hpp"
#include "sim/step/measured_step.hpp"

namespace elsim::scenario {
namespace {

constexpr int most_runs = 1'000'000;
constexpr std::int64_t largest_seed = (std::int64_t{1} << 53) - 1;  // what JSON readers keep exactly

void note_idle_gpus(const Workload& workload, const Layout& layout, std::vector<std::string>& notes) {
  const int gpus = workload.cluster.nodes * workload.cluster.gpus_per_node;
  if (layout.gpus() < gpus)
    notes.push_back(fmt::format("the layout uses {} of the cluster's {} GPUs", layout.gpus(), gpus));
}

void match_step_time(const Value& measured, planner::JobSpec& spec) {
  const Seconds target = measured.time(Zero::refused);
  if (!spec.layout) measured.fail("needs the layout that it was measured in; give layout.tp, pp and dp");
  const ScaledStep step = scale_to_step_time(spec.workload, *spec.layout, target);
  if (!step.reached)
    measured.fail(fmt::format("cannot be matched: the step's traffic alone takes {}", to_text(step.time)));
  spec.workload.compute_scale = step.scale;
}

}  // namespace

Scenario read_scenario(Node document, const std::filesystem::path& file, const Registry& registry,
                       const std::vector<Override>& overrides, const Constants& constants) {
  if (!document.is_map()) {
    throw InputError(document.origin +
                     ": expected a scenario, which is a map with at least model and cluster");
  }
  for (const Override& change : overrides) apply(change, document);

  Scenario scenario;
  expand_imports(document, file.parent_path(), scenario.notes);
  const Value root(std::move(document), scenario.resolved);
  // The version comes first: a later format's keys are no mistake of the user's.
  const Value version = root["version"].otherwise(std::to_string(format_version));
  if (version.count(most_runs) != format_version) {
    version.fail(fmt::format("this elsim reads version {}; a later one needs a newer elsim", format_version));
  }
  root.allow({"version", "name", "model", "cluster", "training", "layout", "until", "failures", "events",
              "recovery", "runs", "seed", "policies", "sweep"});
  const Value name = root["name"];
  scenario.name = read_name(
      name ? name
           : name.replaced({Node::Kind::scalar, "name", file.stem().string(), {}, name.node().origin}));

  Workload& workload = scenario.job.workload;
  Calibration calibration{constants};
  workload.cluster = read_cluster(root["cluster"], calibration);
  workload.training = read_training(root["training"], workload.cluster.gpu, calibration);
  workload.model = read_model(root["model"], workload, calibration, scenario.notes);
  read_layout(root["layout"], scenario.job, scenario.notes);
  check_step(root, scenario.job);
  if (scenario.job.layout) note_idle_gpus(workload, *scenario.job.layout, scenario.notes);
  if (const Value measured = root["training"]["step_time"]) match_step_time(measured, scenario.job);
  read_timeline(root, scenario.job, scenario.notes);
  scenario.runs = root["runs"].otherwise("1").count(most_runs);
  scenario.job.seed = root["seed"].otherwise("1").integer(0, largest_seed);
  scenario.policies = read_policies(root, registry);
  return scenario;
}

}  // namespace elsim::scenario
