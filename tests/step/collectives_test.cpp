#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Eight replicas of one layer, with 1 GB of weights, 1 GB of gradients and 3 s of computation.
const Sets eight_replicas{"model.layers=1", "model.per_layer.params=5e8", "cluster.nodes=8", "layout={dp: 8}",
                          "training.global_batch=8"};

}  // namespace

TEST_CASE("An all-reduce of 1 GB over 8 nodes at 400 Gbps takes 35 ms", "[collectives]") {
  const std::string bandwidth = GENERATE("400Gbps", "50GB/s");
  const Step step = step_of(plain(eight_replicas + Sets{"cluster.inter_node.bandwidth=" + bandwidth}));
  CHECK(step.profile.time.value == exactly(3.035));
  CHECK(traffic(step, Traffic::dp).exposed.value == exactly(0.035));
  CHECK(traffic(step, Traffic::dp).utilization == exactly(0.035 / 3.035));
}

TEST_CASE("Each round of a ring pays the latency", "[collectives]") {
  CHECK(step_of(plain(eight_replicas + Sets{"cluster.inter_node.latency=1ms"})).profile.time.value ==
        exactly(3.035 + 0.014));
}

TEST_CASE("With m micro-batches, ZeRO 0 to 3 pass over the data 2, 2, m + 1 and 3m times", "[collectives]") {
  const auto [zero, passes] = GENERATE(table<std::string, int>({{"0", 2}, {"1", 2}, {"2", 5}, {"3", 12}}));
  const Step step = step_of(plain(eight_replicas + Sets{"training.global_batch=32", "layout.zero=" + zero}));
  CHECK(traffic(step, Traffic::dp).bytes.value == exactly(passes * 7e9));
  CHECK(step.profile.time.value == exactly(12 + passes * 0.0175));
}

TEST_CASE("Overlap hides all dp traffic but the first gather and the last reduction", "[collectives]") {
  const std::string zero = GENERATE("0", "1", "2", "3");
  const Step step = step_of(plain(eight_replicas + Sets{"model.layers=4", "training.global_batch=16",
                                                        "training.overlap.dp=true", "layout.zero=" + zero}));
  CHECK(step.profile.time.value == exactly(24 + 2 * 0.0175));
}

TEST_CASE("Small layers share a bucket, which pays the ring's latency once", "[collectives]") {
  // Eight layers of 25 million parameters make four buckets of over 40 million. Each bucket pays 14 s of
  // latency, far more than its backward pass takes, so the four run back to back after the first 4 s of the
  // backward pass.
  const Step step =
      step_of(plain(eight_replicas + Sets{"model.layers=8", "model.per_layer.params=2.5e7",
                                          "training.overlap.dp=true", "cluster.inter_node.latency=1s"}));
  CHECK(step.profile.time.value == exactly(8 + 4 + 4 * (14 + 0.0035)));
}

TEST_CASE("A ring inside one NVLink rack does not reduce the bandwidth of rings that span racks",
          "[collectives]") {
  // With racks of 6 GPUs and groups of 4, the second group has two GPUs, and so two NICs, in each of two
  // racks.
  const Step step =
      step_of(plain(eight_replicas + Sets{"cluster.racks={nodes: 6, nvlink: true}", "layout.zero=1",
                                          "layout.shard_group=4", "training.bytes_per_param.gradients=0"}));
  CHECK(step.profile.time.value == exactly(3 + 0.75e9 / (2 * 50e9)));
}

TEST_CASE("tp and cp cost the same between nodes as within a node if the links are equally fast",
          "[collectives]") {
  const std::string layout = GENERATE("{tp: 2, dp: 1}", "{cp: 2, dp: 1}");
  const std::string overlap = GENERATE("true", "false");
  const auto step = [&](const Sets& nodes) {
    return step_of(scenario_from(
        "{model: llama-3.1-8b, training: {global_batch: 1, bytes_per_param: {gradients: 0}}, cluster: {"
        "intra_node: &links {bandwidth: 300GB/s, latency: 0s, efficiency: 1}, inter_node: *links}}",
        nodes + Sets{"layout=" + layout, "training.overlap.tp=" + overlap}));
  };
  const Step inside = step({"cluster.nodes=1", "cluster.gpus_per_node=2"});
  const Step across = step({"cluster.nodes=2", "cluster.gpus_per_node=1"});
  CHECK(across.profile.time.value == Approx(inside.profile.time.value).epsilon(0.002));
}

TEST_CASE("A ring over nodes of several GPUs uses all their NICs", "[collectives]") {
  const Step step = step_of(plain(
      eight_replicas + Sets{"cluster.nodes=2", "cluster.gpus_per_node=4", "cluster.inter_node.nics=4"}));
  CHECK(step.profile.time.value == exactly(3.035));
}

TEST_CASE("Tensor parallelism has four all-reduces for each layer and micro-batch", "[collectives]") {
  const Sets sets{"layout={tp: 4}", "model.per_layer.output=1GB"};
  const double per_rank = 4 * 4 * 2 * 1.5e9;  // layers x all-reduces x micro-batches x 2(n - 1)/n x 1 GB
  const Step inside = step_of(plain(sets + Sets{"cluster.nodes=1", "cluster.gpus_per_node=4"}));
  CHECK(traffic(inside, Traffic::tp).bytes.value == exactly(4 * per_rank));
  CHECK(inside.profile.time.value == exactly(6 + per_rank / 500e9));
  const Step across = step_of(plain(sets));
  CHECK(traffic(across, Traffic::tp).bytes.value == exactly(4 * per_rank));
  CHECK(across.profile.time.value == exactly(6 + per_rank / 50e9));
  CHECK(across.estimate.value == exactly(6 + per_rank / 50e9));
}

TEST_CASE("Hybrid sharding scatters within a group and sums the shards across the groups", "[collectives]") {
  const Step step = step_of(plain(eight_replicas + Sets{"layout.zero=1", "layout.shard_group=4"}));
  CHECK(traffic(step, Traffic::dp).bytes.value == exactly(8 * (0.75e9 + 0.25e9 + 0.75e9)));
}

TEST_CASE("Context parallelism passes keys and values round once forward and twice backward",
          "[collectives]") {
  const std::string per_node = GENERATE("1", "4");
  const Step step = step_of(scenario_from(
      "{model: llama-3.1-8b, cluster: {nodes: 4}, layout: {dp: 1, cp: 4}, training: {global_batch: 1}}",
      {"cluster.gpus_per_node=" + per_node}));
  const double keys_and_values = 4096 * 2 * 1024 * 2;
  CHECK(traffic(step, Traffic::cp).bytes.value == exactly(32 * 3 * 3 * keys_and_values));
}

TEST_CASE("Expert parallelism has two all-to-alls each way, at the speed of the NICs between nodes",
          "[collectives]") {
  const Step step =
      step_of(scenario_from("{model: mixtral-8x7b, layout: {dp: 4, ep: 4}, training: {global_batch: 4, "
                            "bytes_per_param: {gradients: 0}},"
                            " cluster: {nodes: 4, gpus_per_node: 1, inter_node: {bandwidth: 10GB/s, latency: "
                            "0s, efficiency: 1}}}"));
  // The factors are the layers, the all-to-alls, the share that leaves the node, and the bytes of all tokens
  // for their top 2 experts.
  const double each = 32 * 4 * 0.75 * (2.0 * 4096 * 4096 * 2);
  CHECK(traffic(step, Traffic::ep).bytes.value == exactly(4 * each));
  CHECK(traffic(step, Traffic::ep).exposed.value == exactly(each / 10e9));
}

TEST_CASE("Experts are reduced only over the replicas that hold them", "[collectives]") {
  const Step step = step_of(scenario_from(
      "{model: mixtral-8x7b, cluster: h100-8, layout: {dp: 8, ep: 4}, training: {global_batch: 8}}"));
  const double experts = 32.0 * 8 * 3 * 4096 * 14336;
  CHECK(traffic(step, Traffic::dp).bytes.value ==
        exactly(2 * (14 * (46'702'792'704 - experts) + 2 * experts)));
}

}  // namespace elsim::test
