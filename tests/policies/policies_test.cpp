#include "sim/faults/daly.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Returns, for each worker, the nodes that hold copies of its first GPU. Workers are listed pipeline by
/// pipeline.
std::vector<std::vector<int>> holders_of(const Sets& sets) {
  const scenario::Scenario scenario = plain(sets);
  const Placement placement(scenario.job.workload, *scenario.job.layout);
  std::vector<std::vector<int>> nodes(placement.workers().size());
  for (const Copy& copy : scenario.policies.front().redundancy->replicate(placement).copies) {
    const Worker& worker = placement.workers()[copy.worker];
    nodes[worker.replica * placement.stages() + worker.stage].push_back(copy.holders.front().node);
  }
  return nodes;
}

using Nodes = std::vector<std::vector<int>>;
const Sets one_copy{"policies.p.redundancy={kind: vanilla}"};
const Sets two_copies{"policies.p.redundancy={kind: double}"};

}  // namespace

TEST_CASE("Vanilla copies each stage to the previous one, and double to both neighbours", "[policies]") {
  CHECK(holders_of(one_copy) == Nodes{{3}, {0}, {1}, {2}});
  CHECK(holders_of(two_copies) == Nodes{{3, 1}, {0, 2}, {1, 3}, {2, 0}});
}

TEST_CASE("Where stages share a node, or there is one stage, the ring runs over nodes", "[policies]") {
  CHECK(holders_of(one_copy + Sets{"cluster.nodes=2", "cluster.gpus_per_node=2"}) ==
        Nodes{{1}, {1}, {0}, {0}});
  CHECK(holders_of(two_copies + Sets{"layout={dp: 3}", "training.global_batch=3"}) ==
        Nodes{{2, 1}, {0, 2}, {1, 0}});
}

TEST_CASE("Double's two holders are distinct where they can be", "[policies]") {
  CHECK(holders_of(two_copies + Sets{"layout={pp: 2, dp: 2}"}) == Nodes{{2, 3}, {0, 1}, {3, 0}, {1, 2}});
  CHECK(holders_of(two_copies + Sets{"layout={pp: 2, dp: 1}"}) == Nodes{{1}, {0}});
  CHECK(holders_of(two_copies + Sets{"layout={dp: 1}"}) == Nodes{{}});
}

TEST_CASE("Copies across racks go to the same place in the previous rack", "[policies]") {
  CHECK(holders_of(one_copy + Sets{"cluster.racks={nodes: 2}", "policies.p.redundancy.across=rack"}) ==
        Nodes{{2}, {3}, {0}, {1}});
}

TEST_CASE("The automatic interval is the smallest power of two whose forward passes outlast two sends",
          "[policies]") {
  // The stages have 1, 2, 2 and 1 layers. With dp 2 at 0.5 GB/s, the rule's threshold is 2 x 2 x 2 GB / 0.5
  // GB/s = 16 s for each layer.
  const Step step = step_of(
      plain(one_copy + Sets{"model.layers=6", "cluster.nodes=8", "cluster.inter_node.bandwidth=0.5GB/s"}));
  CHECK(step.send_every == std::vector<SendEvery>{{32, 32}, {32, 64}, {32, 32}, {32, 16}});
}

TEST_CASE("Daly's interval is 1,116 s and 210 s for checkpoints of 60 s and 2 s at an MTBF of 11,135 s",
          "[policies]") {
  CHECK(faults::daly_interval({60}, {11135}).value == Approx(1116).margin(0.5));
  CHECK(faults::daly_interval({2}, {11135}).value == Approx(210).margin(0.5));
}

}  // namespace elsim::test
