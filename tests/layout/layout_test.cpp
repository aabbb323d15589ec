#include "sim/layout/placement.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

std::vector<int> layers_by_stage(int layers, int pp) {
  const scenario::Scenario scenario = plain({"model.layers=" + std::to_string(layers), "cluster.nodes=16",
                                             "layout={dp: 1}", "layout.pp=" + std::to_string(pp)});
  std::vector<int> result;
  for (const Stage& stage : scenario.job.layout->pipelines.front().stages)
    result.push_back(static_cast<int>(layers_of(*scenario.job.workload.model, stage)));
  return result;
}

}  // namespace

TEST_CASE("Layers that do not divide are spread evenly, with fewer at the ends", "[layout]") {
  CHECK(layers_by_stage(30, 4) == std::vector{7, 8, 8, 7});
  CHECK(layers_by_stage(31, 4) == std::vector{8, 8, 8, 7});
  CHECK(layers_by_stage(2, 4) == std::vector{0, 1, 1, 0});
}

TEST_CASE("16 GPUs with tp 4 and a batch of 64 give each replica 16 sequences", "[layout]") {
  const scenario::Scenario scenario =
      plain({"cluster.gpus_per_node=4", "layout={tp: 4}", "training.global_batch=64"});
  const Placement placement(scenario.job.workload, *scenario.job.layout);
  REQUIRE(placement.replicas(0) == 4);
  for (const Worker& worker : placement.workers()) CHECK(placement.shape(worker, 15).sequences == 1);
  CHECK(scenario.job.layout->microbatches() == 16);
}

TEST_CASE("Ranks fill nodes in the stated order, with the first axis changing fastest", "[layout]") {
  const Sets sets{"cluster.nodes=2", "cluster.gpus_per_node=4", "layout={tp: 2, pp: 2, dp: 2}"};
  const scenario::Scenario usual = plain(sets);
  CHECK(Placement(usual.job.workload, *usual.job.layout).worker(0, 1).gpus ==
        std::vector<Place>{{1, 0}, {1, 1}});
  const scenario::Scenario other = plain(sets + Sets{"layout.order=[pp, tp, cp, dp]"});
  CHECK(Placement(other.job.workload, *other.job.layout).worker(0, 1).gpus ==
        std::vector<Place>{{0, 1}, {0, 3}});
}

}  // namespace elsim::test
