// Checks that the caches of plans and steps change no answer.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"
#include "sim/recovery/exchange.hpp"
#include "sim/recovery/plan_cache.hpp"
#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Four stages of 16 replicas, in which node n runs stage n / 16.
const Sets many_replicas{"cluster.nodes=64", "layout={pp: 4, dp: 16, zero: 1, shard_group: 4}",
                         "training.global_batch=96", "policies.p.redundancy=vanilla"};

recovery::RecoveryRequest after_losing(recovery::PlanCache& plans, int node, const Layout& to) {
  const recovery::Configuration& from = plans.configuration(plans.layouts().first_layout().value_or(to), {});
  recovery::RecoveryRequest request{&from, state::StateStore(plans.workload(), from.live, from.copies), to};
  request.store.train_to(1, true);
  request.store.commit_copies(1, from.copies);
  request.store.lose(node);
  request.offer.candidates.append({0, node});
  request.offer.candidates.append({node + 1, from.nodes()});
  return request;
}

}  // namespace

TEST_CASE("A plan that is shared between replicas moves what each one's own plan does", "[caches]") {
  // The first target has the same four shards. The second has three, so only whole shard groups are alike.
  const auto [target, shared] = GENERATE(std::pair("layout={pp: 4, dp: 12, zero: 1, shard_group: 4}", 60),
                                         std::pair("layout={pp: 4, dp: 15, zero: 1, shard_group: 3}", 48));
  const scenario::Scenario scenario = plain(many_replicas);
  const Layout to = present(plain(many_replicas + Sets{target}).job.layout);
  planner::StepCache steps(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(steps, scenario.policies.front());
  int exchanged = 0;
  for (int node = 0; node < 64; ++node) {
    CAPTURE(target, node);
    const recovery::RecoveryRequest request = after_losing(plans, node, to);
    exchanged += recovery::Exchange::of(request) ? 1 : 0;
    const recovery::RecoveryPlan plan = plans.plan(request, true);
    const recovery::RecoveryPlan own = recovery::plan_recovery(plans, request);
    CHECK(plan.bytes.value == exactly(own.bytes.value));
    CHECK(plan.restore.source == own.restore.source);
    const std::vector<int> places = plan.places.list();
    CHECK(std::ranges::count(places, node) + std::ranges::count(plan.senders, node) == 0);
    for (int place = 0; place < std::ssize(places); ++place) CHECK(places[place] / 16 == place / to.lanes());
  }
  CHECK(exchanged == shared);
}

TEST_CASE(
    "Replacing several nodes in place costs what their own plan does, though it is planned for the first "
    "replicas",
    "[caches]") {
  const std::string racks =
      GENERATE("{nodes: 1}", "{nodes: 8, oversubscription: 2}", "{nodes: 4, oversubscription: 2}");
  const scenario::Scenario scenario =
      plain(many_replicas + Sets{"layout={pp: 4, dp: 16, zero: 1}", "policies.p.redundancy=double",
                                 "cluster.racks=" + racks});
  planner::StepCache steps(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(steps, scenario.policies.front());
  const Layout& layout = present(scenario.job.layout);
  int renumbered = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    recovery::RecoveryRequest request = after_losing(plans, dice.between(0, 63), layout);
    request.offer = {};
    for (int more = dice.between(1, 5); more > 0; --more) request.store.lose(dice.between(0, 63));
    const std::vector<int> lost = request.store.damage().gpus;
    CAPTURE(racks, lost);
    renumbered += request.from->equivalent_nodes().lowest(lost) != lost ? 1 : 0;
    const recovery::RecoveryPlan plan = plans.plan(request, true);
    const recovery::RecoveryPlan own = recovery::plan_recovery(plans, request);
    CHECK(plan.bytes.value == exactly(own.bytes.value));
    CHECK(seconds(plan.time().total()) == exactly(seconds(own.time().total())));
    CHECK(plan.after == own.after);
  }
  CHECK(renumbered > 10);
}

TEST_CASE("A load that is shared between failed nodes reads at the present rate of the storage", "[caches]") {
  scenario::Scenario scenario = plain({"cluster.nodes=5", "layout={pp: 4}", "policies.p.redundancy=none"});
  planner::StepCache steps(scenario.job, Fidelity::jump);
  const Layout& layout = present(scenario.job.layout);
  for (const double rate : {1e9, 2e9}) {
    scenario.job.workload.cluster.storage.read = Bandwidth{rate};
    recovery::PlanCache plans(steps, scenario.policies.front());
    for (int node = 0; node < 4; ++node) {
      recovery::RecoveryRequest request = after_losing(plans, node, layout);
      request.store.commit_checkpoint(1);
      request.offer.candidates.append({4, 5});
      // Four layers have 14 GB of state each.
      CHECK(seconds(plans.plan(request, true).time()[Phase::load]) == exactly(56e9 / rate));
    }
  }
}

TEST_CASE("Policies that take snapshots share the plain steps, and each pays for its own copies",
          "[caches]") {
  const Sets snapshots{"cluster.inter_node.bandwidth=0.5GB/s",
                       "policies.p.redundancy={kind: vanilla, payload: state, send_every: 1 step}"};
  const scenario::Scenario one = plain(snapshots);
  const scenario::Scenario two = plain(snapshots + Sets{"policies.p.redundancy.kind=double"});
  planner::StepCache steps(one.job, Fidelity::jump);
  // A stage sends its 14 GB to each holder, which takes longer than the step of 15 s.
  for (const auto& [scenario, cycle] : {std::pair(&one, 28), std::pair(&two, 56)}) {
    recovery::PlanCache plans(steps, scenario->policies.front());
    const recovery::Configuration& configuration = plans.configuration(present(one.job.layout), {});
    CHECK(configuration.steps == configuration.bare_steps);
    CHECK(configuration.send_cycle().per_step().value == Approx(cycle).margin(0.1));
  }
}

TEST_CASE("A replica that takes snapshots is not equivalent to one that takes none", "[caches]") {
  const scenario::Scenario scenario = plain({"layout={pp: 2, dp: 2}"});
  const Placement placement(scenario.job.workload, present(scenario.job.layout));
  StepSimulator steps(placement, {}, Fidelity::jump);
  // Nodes 1 and 3 run the second replica.
  ReplicationPlan plan{.payload = Payload::state};
  CHECK(recovery::EquivalentNodes(steps, {&plan}, Fidelity::jump).lowest({1}) == std::vector{0});
  plan.copies.push_back({1, {{3, 0}}});
  CHECK(recovery::EquivalentNodes(steps, {&plan}, Fidelity::jump).lowest({1}) == std::vector{1});
}

TEST_CASE("A job with a vacant node trains as fast whichever replica has lost it", "[caches]") {
  const std::string response = GENERATE("reroute", "takeover");
  const auto run_without = [&](int node, const Sets& more) {
    return run_of(plain(many_replicas + more +
                        Sets{"policies.p.on_failure=" + response, "until={time: 1h}",
                             "cluster.gpu.memory=1PB", "model.per_layer.output=1GB",
                             fmt::format("events=[{{at: 10min, fail: [{}], repair: 20min}}]", node)}));
  };
  // Plans are not shared where racks are oversubscribed, though a single rack changes no time.
  const int node = GENERATE(1, 27, 62);
  const job::Outcome shared = run_without(node, {});
  const job::Outcome own = run_without(node, {"cluster.racks={nodes: 64, oversubscription: 2}"});
  REQUIRE(shared.reconfigurations.size() == 2);
  CHECK(present(shared.reconfigurations[0].result).to.vacant == std::vector{node / 16 * 16});
  CHECK(present(own.reconfigurations[0].result).to.vacant == std::vector{node});
  CHECK(shared.steps == own.steps);
  CHECK(shared.goodput() == Approx(own.goodput()).epsilon(1e-5));
}

TEST_CASE("Steps that are shared between rates of the storage write at the present one", "[caches]") {
  scenario::Scenario scenario = plain({"cluster.nodes=4", "layout={pp: 4}", "policies.p.redundancy=none"});
  planner::StepCache steps(scenario.job, Fidelity::jump);
  for (const double rate : {1e9, 2e9}) {
    scenario.job.workload.cluster.storage.write = Bandwidth{rate};
    recovery::PlanCache plans(steps, scenario.policies.front());
    const recovery::Configuration& configuration = plans.configuration(present(scenario.job.layout), {});
    // Four layers have 14 GB of state each.
    CHECK(seconds(configuration.save_time(configuration.tiers.back())) == exactly(56e9 / rate));
  }
}

TEST_CASE("Freeing the layouts that were used longest ago changes no result", "[caches]") {
  std::vector<std::string> events;
  events.reserve(45);
  for (int event = 0; event < 45; ++event)
    events.push_back(fmt::format("{{at: {}h, resize: {}}}", event + 1, 15 - event % 15));
  const auto run_on = [&](int nodes) {
    return run_of(
        plain({fmt::format("cluster.nodes={}", nodes), "layout={dp: 16}", "training.global_batch=48",
               "until={time: 2d}",
               "policies.p={name: p, redundancy: vanilla, on_failure: shrink, checkpoint: {every: 20min}}",
               fmt::format("events=[{}]", fmt::join(events, ", "))}));
  };
  // The caches of a large cluster hold fewer layouts than the job passes through.
  REQUIRE(planner::most_placements(40'000) < 15);
  const job::Outcome freed = run_on(40'000);
  const job::Outcome kept = run_on(16);
  CHECK(kept.resizes == 45);
  CHECK(freed.steps == kept.steps);
  CHECK(freed.time.all == kept.time.all);
}

}  // namespace elsim::test
