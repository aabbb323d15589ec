#include <cmath>

#include <fmt/format.h>

#include "support/scenarios.hpp"

namespace elsim::test {

TEST_CASE("p equal stages take (m + p - 1)(forward + backward) for m micro-batches", "[step]") {
  const std::string schedule = GENERATE("1f1b", "gpipe");
  const auto [p, m] = GENERATE(table<int, int>({{4, 2}, {1, 5}, {4, 4}, {3, 17}, {8, 1}}));
  const Step step = step_of(plain({fmt::format("model.layers={}", p), fmt::format("cluster.nodes={}", p),
                                   fmt::format("layout={{pp: {}, schedule: {}}}", p, schedule),
                                   fmt::format("training.global_batch={}", m)}));
  CHECK(step.profile.time.value == (m + p - 1) * 3);
  CHECK(step.estimate.value == (m + p - 1) * 3);
  CHECK(step.profile.bubble == exactly((p - 1.0) / (m + p - 1)));
  CHECK(step.tokens_per_second == exactly(1000.0 * m / ((m + p - 1) * 3)));
}

TEST_CASE("Full recomputation runs each forward pass again", "[step]") {
  CHECK(step_of(plain({"layout.recompute=full"})).profile.time.value == 5 * 4);
}

TEST_CASE("One micro-batch crosses each boundary twice, with latency", "[step]") {
  const Step step = step_of(
      plain({"training.global_batch=1", "model.per_layer.output=5GB", "cluster.inter_node.latency=10ms"}));
  CHECK(step.profile.time.value == exactly(12 + 6 * 0.11));
  CHECK(traffic(step, Traffic::pp).bytes.value == 6 * 5e9);
  CHECK(traffic(step, Traffic::pp).exposed.value == exactly(6 * 0.11));
}

TEST_CASE("A GPU sends only over its own NIC", "[step]") {
  const Sets sets{"model.layers=2",
                  "cluster.nodes=2",
                  "cluster.gpus_per_node=2",
                  "layout={pp: 2, dp: 2}",
                  "model.per_layer={forward: 1s, backward: 2s, params: 0, output: 25GB}",
                  "training.global_batch=2"};
  CHECK(step_of(plain(sets + Sets{"cluster.inter_node.nics=1"})).profile.time.value == exactly(6 + 2 * 1.0));
  CHECK(step_of(plain(sets + Sets{"cluster.inter_node.nics=4"})).profile.time.value == exactly(6 + 2 * 2.0));
}

TEST_CASE("An oversubscribed rack uplink slows what crosses it", "[step]") {
  // Two pipelines cross from one rack of two nodes to the next, over an uplink of 100 / 4 GB/s.
  const Step step = step_of(
      plain({"model.layers=2", "layout={pp: 2, dp: 2}", "cluster.racks={nodes: 2, oversubscription: 4}",
             "model.per_layer={forward: 1s, backward: 2s, params: 0, output: 25GB}"}));
  CHECK(step.profile.time.value == exactly(6 + 2 * 2.0));
}

TEST_CASE("More bandwidth never makes a pipeline slower", "[step]") {
  double last = INFINITY;
  for (int gigabytes = 20; gigabytes <= 40; ++gigabytes) {
    const double time = step_of(plain({"training.global_batch=16", "model.per_layer.output=30GB",
                                       fmt::format("cluster.inter_node.bandwidth={}GB/s", gigabytes)}))
                            .profile.time.value;
    REQUIRE(time < last);
    last = time;
  }
}

TEST_CASE("Replicas on separate nodes do not slow each other's pipeline sends", "[step]") {
  const auto exposed = [](int dp) {
    return traffic(step_of(plain({fmt::format("cluster.nodes={}", 4 * dp),
                                  fmt::format("training.global_batch={}", 8 * dp),
                                  "model.per_layer.output=5GB", "model.per_layer.params=0"})),
                   Traffic::pp)
        .exposed.value;
  };
  CHECK(exposed(1) > 0);
  CHECK(exposed(4) == exactly(exposed(1)));
}

TEST_CASE("A batch of 64 over 7 replicas takes the 10 micro-batches of the slowest", "[step]") {
  const std::string zero = GENERATE("0", "3");
  const Step step = step_of(plain({"model.layers=1", "model.per_layer.params=0", "cluster.nodes=7",
                                   "layout={dp: 7}", "layout.zero=" + zero, "training.global_batch=64"}));
  CHECK(step.profile.time.value == 10 * 3);
}

TEST_CASE("A last micro-batch that is not full takes only its sequences' time", "[step]") {
  CHECK(step_of(plain({"layout={dp: 1, micro_batch: 4}", "training.global_batch=9"})).profile.time.value ==
        9 * 12);
}

TEST_CASE("One GPU of an 8-GPU node has no traffic and no NaN", "[step]") {
  const Step step = step_of(scenario_from(
      "{model: llama-2-7b, cluster: {nodes: 1}, layout: {dp: 1, zero: 3}, policies: [double]}"));
  for (const TrafficProfile& kind : step.profile.traffic) {
    CHECK(kind.bytes.value == 0);
    CHECK(kind.exposed.value == 0);
    CHECK(kind.utilization == 0);
  }
  CHECK(std::isfinite(step.mfu));
  CHECK(step.profile.bubble == exactly(0));
}

TEST_CASE("With v chunks the bubble is 1/v of that of 1F1B", "[step]") {
  const auto [v, m] = GENERATE(table<int, int>({{2, 4}, {2, 8}, {3, 12}, {6, 4}}));
  const Step step = step_of(plain(
      {"model.layers=24", fmt::format("layout.chunks={}", v), fmt::format("training.global_batch={}", m)}));
  CHECK(step.profile.time.value == exactly(18 * (m + 3.0 / v)));
}

TEST_CASE("Interleaving runs any number of micro-batches, and sends across every chunk's boundary",
          "[step]") {
  const int m = GENERATE(1, 2, 3, 5, 6, 7, 9);
  const Step step = step_of(plain({"model.layers=12", "layout.chunks=3", "model.per_layer.output=1GB",
                                   fmt::format("training.global_batch={}", m)}));
  CHECK(traffic(step, Traffic::pp).bytes.value == 2e9 * 11 * m);
  CHECK(step.profile.time.value >= std::max(36, 9 * m));
}

TEST_CASE("The zero-bubble schedule leaves (p - 1)(F + B - W) of the bubble", "[step]") {
  const int m = GENERATE(4, 8, 11);
  CHECK(step_of(plain({"layout.schedule=zero-bubble", fmt::format("training.global_batch={}", m)}))
            .profile.time.value == 3 * m + 3 * 1);
}

TEST_CASE("A stage with fewer replicas takes larger micro-batches, and the activations are resharded",
          "[step]") {
  // The forward pass of two sequences takes 2 s on the first stage's pair of GPUs, and then 2 s on each of
  // the second stage's two replicas.
  const Sets sets{"layout={stages: [{layers: 2, tp: 2, dp: 1}, {layers: 2, tp: 1, dp: 2}]}",
                  "model.per_layer.params=0"};
  CHECK(step_of(plain(sets)).profile.time.value == 12);
  CHECK(traffic(step_of(plain(sets + Sets{"model.per_layer.output=1GB"})), Traffic::pp).bytes.value ==
        2 * 2e9);
}

TEST_CASE("Each stage uses its own recomputation setting", "[step]") {
  const Step step = step_of(
      plain({"layout={stages: [{layers: 1, recompute: full}, {layers: 3}]}", "training.global_batch=1"}));
  CHECK(step.profile.time.value == 4 + 9);
}

TEST_CASE("Offloaded moments stream through two buffers, or are read in place", "[step]") {
  // Each of four layers moves 8 GB each way, in 1 s. A store overlaps the next fetch.
  const Sets sets{"layout={dp: 1}", "training.global_batch=1", "training.optimizer={offload: [m, v]}",
                  "cluster.host.pcie=8GB/s"};
  const Step buffered = step_of(plain(sets));
  CHECK(buffered.profile.time.value == exactly(12 + 5));
  CHECK(traffic(buffered, Traffic::offload).bytes.value == 64e9);
  CHECK(traffic(buffered, Traffic::offload).exposed.value == exactly(5));
  CHECK(step_of(plain(sets + Sets{"training.optimizer.zero_copy=true"})).profile.time.value ==
        exactly(12 + 4));
}

}  // namespace elsim::test
