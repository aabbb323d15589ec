// Compares the short cuts that only jobs with many replicas take with simulating every pipeline and every
// GPU.

#include <fmt/format.h>

#include "sim/base/invariant.hpp"
#include "sim/job/node_list.hpp"
#include "sim/recovery/healthy_replicas.hpp"
#include "sim/recovery/plan_cache.hpp"
#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Two stages of 32 replicas at tp 2, whose copies, gradients and checkpoints compete for slow links.
const Sets crowded{"cluster.nodes=64",
                   "cluster.gpus_per_node=2",
                   "cluster.spares=8",
                   "cluster.inter_node={bandwidth: 4GB/s, nics: 2}",
                   "cluster.storage={write: 20GB/s, read: 20GB/s}",
                   "model.per_layer.output=1GB",
                   "layout={tp: 2, pp: 2, dp: 32, zero: 1}",
                   "training.global_batch=128",
                   "policies.p.redundancy={kind: vanilla, send_every: 2}",
                   "policies.p.checkpoint={every: 1min, mode: async}"};

/// Returns the time of a step in which the node's copies are refilled beside a checkpoint.
double step_with_refill(const recovery::Configuration& configuration, int node) {
  state::StateStore store(configuration.placement().workload(), configuration.live, configuration.copies);
  store.lose(node);
  Backlog backlog;
  backlog[copy_channel] = configuration.refill(store.missing(configuration.copies));
  backlog[checkpoint_channel] = configuration.checkpoint(configuration.tiers.back());
  REQUIRE(!backlog[copy_channel].idle());
  return seconds(configuration.steps->step(backlog).duration);
}

}  // namespace

TEST_CASE("A step beside a refill takes as long on merged links as with every GPU simulated", "[folding]") {
  const Sets variant = GENERATE(Sets{}, Sets{"cluster.racks={nodes: 4, oversubscription: 4}"},
                                Sets{"cluster.inter_node.nics=1"},
                                Sets{"policies.p.redundancy={kind: vanilla, payload: state}"});
  const scenario::Scenario scenario = plain(crowded + variant);
  planner::StepCache folded(scenario.job, Fidelity::jump);
  planner::StepCache whole(scenario.job, Fidelity::exact);
  recovery::PlanCache folded_plans(folded, scenario.policies.front());
  recovery::PlanCache whole_plans(whole, scenario.policies.front());
  const recovery::Configuration& jumping = folded_plans.configuration(present(scenario.job.layout), {});
  const recovery::Configuration& exact = whole_plans.configuration(present(scenario.job.layout), {});
  // The links are merged after the first six steps. Nodes 0 and 32 share a pipeline, so the second finds it
  // told apart already. The last ones outgrow the merged map.
  for (const int node : {8, 9, 10, 11, 12, 13, 0, 32, 5, 37, 1, 30, 63, 17}) {
    CAPTURE(variant, node);
    const double expected = step_with_refill(exact, node);
    CHECK(expected > seconds(exact.steps->step().duration));
    CHECK(step_with_refill(jumping, node) == Approx(expected).epsilon(1e-8));
  }
}

TEST_CASE("Steps in which a snapshot ends beside a long checkpoint are those that are simulated one by one",
          "[folding]") {
  const scenario::Scenario scenario =
      plain({"cluster.inter_node.bandwidth=4GB/s", "cluster.storage.write=600MB/s",
             "model.per_layer.output=1GB", "policies.p.redundancy={kind: vanilla, payload: state}",
             "policies.p.checkpoint={every: 1min, mode: async}"});
  // Lists the time of each step, and what is then left of each leg of the checkpoint.
  const auto steps_under = [&](Fidelity fidelity) {
    planner::StepCache steps(scenario.job, fidelity);
    recovery::PlanCache plans(steps, scenario.policies.front());
    const recovery::Configuration& job = plans.configuration(present(scenario.job.layout), {});
    std::vector<double> figures;
    Backlog backlog;
    backlog[checkpoint_channel] = job.checkpoint(job.tiers.back());
    while (!backlog[checkpoint_channel].idle()) {
      backlog[copy_channel] = job.all_sends();
      const StepResult step = job.steps->step(backlog);
      backlog = step.backlog;
      REQUIRE(backlog[copy_channel].idle());
      figures.push_back(seconds(step.duration));
      for (const std::int64_t left : backlog[checkpoint_channel].left)
        figures.push_back(static_cast<double>(left));
    }
    return figures;
  };
  const std::vector<double> exact = steps_under(Fidelity::exact);
  REQUIRE(exact.size() > 10);
  CHECK_THAT(steps_under(Fidelity::jump), Catch::Matchers::Approx(exact).epsilon(1e-8));
}

TEST_CASE("Replicas of one stage that share their passes take as long as with their own", "[folding]") {
  const std::string redundancy = GENERATE("{kind: double, send_every: 8}", "{kind: double, send_every: 1}",
                                          "{kind: vanilla, payload: state}");
  // The batch is uneven, and the edges of the racks tell all replicas apart.
  const scenario::Scenario scenario = plain(
      {"cluster.nodes=13", "cluster.racks={nodes: 5, oversubscription: 5}",
       "cluster.inter_node.bandwidth=1GB/s", fmt::format("layout={{dp: 13, zero: {}}}", GENERATE(1, 2, 3)),
       "training.global_batch=44", "policies.p.redundancy=" + redundancy});
  const auto step_under = [&](Fidelity fidelity) {
    planner::StepCache steps(scenario.job, fidelity);
    recovery::PlanCache plans(steps, scenario.policies.front());
    return step_with_refill(plans.configuration(present(scenario.job.layout), {}), 7);
  };
  CHECK(step_under(Fidelity::jump) == Approx(step_under(Fidelity::exact)).epsilon(1e-8));
}

TEST_CASE("A job with many replicas and overlapping failures runs as with every step simulated",
          "[folding]") {
  const scenario::Scenario scenario =
      plain(crowded + Sets{fmt::format("seed={}", GENERATE(1, 2, 3)),
                           "cluster.racks={nodes: 8, oversubscription: 2}", "until={time: 30min}",
                           "failures={node_mtbf: 2h, repair: 3min}", "policies.p.on_failure=wait"});
  const job::Outcome jumped = run_of(scenario, Fidelity::jump);
  const job::Outcome exact = run_of(scenario, Fidelity::exact);
  REQUIRE(exact.failures > exact.interruptions);
  CHECK(jumped.recoveries == exact.recoveries);
  CHECK(jumped.steps == exact.steps);
  for (std::size_t phase = 0; phase < phase_count; ++phase)
    CHECK(seconds(jumped.time.all[phase]) == Approx(seconds(exact.time.all[phase])).margin(0.01));
}

TEST_CASE(
    "The healthy replicas of a large job keep the ranks that the search for the fewest bytes gives them",
    "[folding]") {
  const std::string sharding = GENERATE("zero: 0", "zero: 1, shard_group: 4");
  const scenario::Scenario scenario =
      plain({"cluster.nodes=128", "cluster.spares=8", "layout={tp: 2, pp: 2, dp: 32, " + sharding + "}",
             "training.global_batch=64", "until={time: 30min}", "failures={node_mtbf: 4h, repair: 3min}",
             "policies.p.redundancy=peers", "policies.p.on_failure=drop", "policies.p.stops=group"});
  const auto nodes_after_drops = [&](Fidelity fidelity) {
    std::vector<std::vector<int>> lists;
    for (const job::Reconfiguration& stop : run_of(scenario, fidelity).reconfigurations) {
      if (stop.fault && stop.result && !stop.result->stops_job) lists.push_back(stop.result->nodes);
    }
    return lists;
  };
  const std::vector<std::vector<int>> jumped = nodes_after_drops(Fidelity::jump);
  REQUIRE(jumped.size() > 5);
  CHECK(jumped == nodes_after_drops(Fidelity::exact));
}

TEST_CASE("Each place of a smaller job goes to the next healthy replica with its shard", "[folding]") {
  const Sets job{"cluster.nodes=64", "layout={pp: 1, dp: 64, zero: 1, shard_group: 2}",
                 "training.global_batch=64", "policies.p.redundancy=peers"};
  const scenario::Scenario scenario = plain(job);
  planner::StepCache steps(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(steps, scenario.policies.front());
  const recovery::Configuration& from = plans.configuration(present(scenario.job.layout), {});
  const auto places_without = [&](int one, int other) {
    recovery::RecoveryRequest request{.from = &from,
                                      .store = state::StateStore(plans.workload(), from.live, from.copies),
                                      .to = present(plain(job + Sets{"layout.dp=62"}).job.layout),
                                      .scope = policy::Scope::group};
    for (const NumberRuns::Run run : {NumberRuns::Run{0, one}, {one + 1, other}, {other + 1, 64}})
      request.offer.candidates.append(run);
    return recovery::places_of_healthy_replicas(request);
  };
  std::vector<int> places{0, 1, 4, 3, 6, 5, 8};
  for (int node = 9; node < 64; ++node) places.push_back(node);
  CHECK(present(places_without(2, 7)).list() == places);
  // Only 30 replicas with the first shard are left, and 31 are needed.
  CHECK_FALSE(places_without(2, 8).has_value());
}

TEST_CASE("Of a thousand replicas, the one in the same rack is among the senders to a spare", "[folding]") {
  const scenario::Scenario scenario =
      plain({"cluster.nodes=1000", "cluster.racks={nodes: 2, oversubscription: 4}", "layout={dp: 1000}",
             "training.global_batch=1000", "policies.p.redundancy=peers"});
  planner::StepCache steps(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(steps, scenario.policies.front());
  const std::vector<int> racks = plans.racks_of(numbers_below(1000));
  const recovery::Configuration& from = plans.configuration(present(scenario.job.layout), racks);
  state::StateStore store(scenario.job.workload, from.live, from.copies);
  store.lose(901);
  const recovery::RecoveryPlan plan =
      recovery::plan_recovery(plans, {&from, store, from.layout(), {.racks = racks}});
  CHECK(plan.itemization->held.size() < 1000);
  CHECK(std::ranges::count(plan.itemization->move.senders, 900) == 1);
  CHECK(plan.bytes.value == exactly(size_of(scenario.job.workload, store.lost()).value));
}

TEST_CASE("A list of nodes reports the nodes that came and went, and not those that changed places",
          "[folding]") {
  job::NodeList list(2000);
  std::vector<int> nodes = numbers_below(1500);
  CHECK(list.change_to(nodes).added == nodes);
  list.apply(list.change_to(nodes));
  std::swap(nodes[3], nodes[1200]);
  nodes[700] = 1999;
  nodes.pop_back();
  const job::NodeList::Change changes = list.change_to(nodes);
  list.apply(changes);
  CHECK(changes.added == std::vector{1999});
  CHECK(changes.removed == std::vector{700, 1499});
  CHECK(list.nodes() == nodes);
  CHECK(std::vector{list.place_of(3), list.place_of(1999), list.place_of(700)} == std::vector{1200, 700, -1});
}

TEST_CASE("A list of nodes finds every node after many of them have moved up", "[folding]") {
  constexpr int all = 5000;
  job::NodeList list(all);
  std::vector<int> nodes = numbers_below(all - 100);
  std::vector<int> free = numbers_below(100);
  for (int& node : free) node += all - 100;
  list.apply(list.change_to(nodes));
  Dice dice(1);
  for (int round = 0; round < 300; ++round) {
    // One node leaves, and another joins somewhere else.
    const int size = static_cast<int>(nodes.size());
    const int gap = dice.between(0, size - 1);
    std::vector<int> sources = numbers_below(size);
    sources.erase(sources.begin() + gap);
    const int place = dice.between(0, size - 1);
    sources.insert(sources.begin() + place, size);
    const int joining = std::exchange(free[round % 100], nodes[gap]);
    const job::NodeList::Change change = list.change_from(NumberRuns(sources), {joining});
    REQUIRE(change.removed == std::vector{nodes[gap]});
    list.apply(change);
    nodes.erase(nodes.begin() + gap);
    nodes.insert(nodes.begin() + place, joining);
    REQUIRE(list.nodes() == nodes);
    const int asked = dice.between(0, size - 1);
    REQUIRE(list.place_of(nodes[asked]) == asked);
    REQUIRE(list.place_of(free[round % 100]) == -1);
  }
}

}  // namespace elsim::test
