// Tests what sending redundant copies adds to a step.

#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Two nodes, each with a replica of one layer. There are no gradients to reduce, so only the sends use the
/// links.
const Sets two_replicas{"model.layers=1",
                        "cluster.nodes=2",
                        "layout={dp: 2}",
                        "training.global_batch=16",
                        "training.bytes_per_param.gradients=0",
                        "policies.p.redundancy={kind: vanilla}"};

double step_time(const Sets& sets) { return step_of(plain(two_replicas + sets)).profile.time.value; }

}  // namespace

TEST_CASE("A worker sends a weight-sized tensor every f micro-batches, and once for any remainder",
          "[sends]") {
  const auto [every, sends] = GENERATE(table<std::string, int>({{"1", 8}, {"3", 3}, {"8", 1}, {"64", 1}}));
  const auto [kind, holders] = GENERATE(table<std::string, int>({{"vanilla", 1}, {"double", 2}}));
  const Step step = step_of(plain({"training.global_batch=8", "policies.p.redundancy.kind=" + kind,
                                   "policies.p.redundancy.send_every=" + every}));
  CHECK(traffic(step, Traffic::redundancy).bytes.value == 4 * holders * sends * 2e9);
}

TEST_CASE("Sends that end in time cost only the last one, which the update waits for", "[sends]") {
  CHECK(step_time({"policies.p.redundancy.send_every=1", "cluster.inter_node.bandwidth=1GB/s"}) ==
        exactly(8 * 3 + 2));
}

TEST_CASE("A stage waits if a send is due while the previous one is still in progress", "[sends]") {
  // Each send takes 10 s, so the link is busy from the first micro-batch on.
  const Sets slow{"cluster.inter_node.bandwidth=0.2GB/s"};
  CHECK(step_time(slow + Sets{"policies.p.redundancy.send_every=1"}) == exactly(3 + 8 * 10));
  CHECK(step_time(slow + Sets{"policies.p.redundancy.send_every=4"}) == exactly(8 * 3 + 10));
}

TEST_CASE("A send reaches the holder's host over PCIe", "[sends]") {
  CHECK(step_time({"policies.p.redundancy.send_every=8", "cluster.host.pcie=0.5GB/s"}) == exactly(8 * 3 + 4));
}

TEST_CASE("A step cannot commit until the holder's CPU has applied the previous update", "[sends]") {
  // For each parameter, the holder reads 2 bytes of gradient, and reads and writes 12 bytes of optimizer
  // state.
  CHECK(step_time({"cluster.host.memory_bandwidth=0.5GB/s"}) == exactly(26 / 0.5));
}

TEST_CASE("Sends share the NIC with the pipeline's activations", "[sends]") {
  // Stage 1 ends its backward pass at 5 s. It sends 50 GB back to stage 0 and 50 GB to its holder at the same
  // time, so both take 2 s instead of 1 s. Stage 0 then computes for 2 s and sends for 1 s.
  const Step step =
      step_of(plain({"model.layers=2", "cluster.nodes=2", "layout={pp: 2}", "training.global_batch=1",
                     "model.per_layer={forward: 1s, backward: 2s, params: 25e9, output: 50GB}",
                     "policies.p.redundancy=vanilla"}));
  CHECK(step.profile.time.value == exactly(5 + 2 + 2 + 1));
  CHECK(traffic(step, Traffic::redundancy).exposed.value == exactly(2));
}

TEST_CASE("State is sent in the background, and costs time only when it outlasts its interval", "[sends]") {
  // Sending the 14 GB of state takes 56 s, and a step takes 24 s.
  const Sets state{"policies.p.redundancy.payload=state", "cluster.inter_node.bandwidth=0.25GB/s"};
  CHECK(step_time(state + Sets{"policies.p.redundancy.send_every=1 step"}) == exactly(56));
  CHECK(step_time(state + Sets{"policies.p.redundancy.send_every=2 steps"}) == exactly(28));
  CHECK(step_time(state + Sets{"policies.p.redundancy.send_every=3 steps"}) == exactly(24));
  const Step automatic = step_of(plain(two_replicas + state));
  CHECK(automatic.profile.time.value == exactly(24));
  CHECK(traffic(automatic, Traffic::redundancy).bytes.value == exactly(2 * 14e9 / 3));
}

TEST_CASE("The update waits for a snapshot that is still crossing PCIe", "[sends]") {
  CHECK(step_time({"policies.p.redundancy={kind: vanilla, payload: weights, send_every: 2 steps}",
                   "cluster.host.pcie=0.05GB/s"}) == exactly((40 + 24) / 2.0));
}

}  // namespace elsim::test
