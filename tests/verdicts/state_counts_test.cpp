// Checks the bytes that are sent, held and loaded under each payload and ZeRO stage against counts that are
// derived below. Two stages of 10^9 parameters have four replicas each, with one worker on each node. In GB,
// a GPU then holds:
//
//   ZeRO  weights  gradients  optimizer
//      0      2        2         12
//      1      2        2          3
//      2      2        0.5        3
//      3      0.5      0.5        3

#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

Sets four_replicas(int zero) {
  return {"model.layers=2", "cluster.nodes=8", "training.global_batch=8", "layout={pp: 2, dp: 4}",
          "layout.zero=" + std::to_string(zero)};
}

Sets sending(const std::string& payload) {
  return {"policies.p.redundancy={kind: vanilla, payload: " + payload +
          ", send_every: " + (payload == "gradients" ? "1" : "1 step") + "}"};
}

const Sets first_node_fails{"events=[{at: 30min, fail: [0], repair: 0s}]"};

}  // namespace

TEST_CASE("Each payload sends and holds the expected number of bytes", "[verdicts]") {
  // With gradients, a worker sends the sum after the first micro-batch, and then the reduced shard. The GPU
  // has one buffer to send from and one to receive into. The host holds two versions of the source's
  // optimizer shard and gradient sum, and rebuilds the weights from the master weights.
  // With snapshots, the host holds two versions of its own GPU's state and two of the state that it receives.
  const auto [payload, zero, sent, on_gpu, in_host] =
      GENERATE(table<std::string, int, double, double, double>({
          {"gradients", 0, 2 + 2, 2 * 2, 2 * (12 + 2)},
          {"gradients", 1, 2 + 0.5, 2 * 2, 2 * (3 + 2)},
          {"gradients", 2, 0.5 + 0.5, 2 * 0.5, 2 * (3 + 0.5)},
          {"gradients", 3, 0.5 + 0.5, 2 * 0.5, 2 * (3 + 0.5)},
          {"state", 0, 14, 0, 2 * 14 + 2 * 14},
          {"state", 1, 3.5, 0, 2 * 5 + 2 * 3.5},
          {"state", 2, 3.5, 0, 2 * 5 + 2 * 3.5},
          {"state", 3, 3.5, 0, 2 * 3.5 + 2 * 3.5},
          {"weights", 0, 2, 0, 2 * 2 + 2 * 2},
          {"weights", 1, 2, 0, 2 * 2 + 2 * 2},
          {"weights", 2, 2, 0, 2 * 2 + 2 * 2},
          {"weights", 3, 0.5, 0, 2 * 0.5 + 2 * 0.5},
      }));
  CAPTURE(payload, zero);
  const Step step = step_of(plain(four_replicas(zero) + sending(payload)));
  CHECK(traffic(step, Traffic::redundancy).bytes.value == exactly(8 * sent * 1e9));
  CHECK(step.memory.at(0).redundancy.value == exactly(on_gpu * 1e9));
  CHECK(step.memory.at(0).host.value == exactly(in_host * 1e9));
}

TEST_CASE("A replaced node is sent its own weights and optimizer state, and nothing more", "[verdicts]") {
  const std::string payload = GENERATE("gradients", "state");
  const auto [zero, state] = GENERATE(table<int, double>({{0, 14}, {1, 5}, {2, 5}, {3, 3.5}}));
  CAPTURE(payload, zero);
  const job::Outcome run = run_of(plain(four_replicas(zero) + sending(payload) + first_node_fails));
  CHECK(run.transfer_bytes.value == exactly(state * 1e9));
  CHECK(recoveries(run, zero == 0 ? state::Source::peer : state::Source::replica) == 1);
}

TEST_CASE("A checkpoint is written once, and read once unless each node loads its own", "[verdicts]") {
  const std::string load = GENERATE("once", "each");
  const auto [zero, state] = GENERATE(table<int, double>({{0, 14}, {1, 5}, {2, 5}, {3, 3.5}}));
  CAPTURE(load, zero);
  const job::Outcome run = run_of(plain(
      four_replicas(zero) + first_node_fails +
      Sets{"policies.p.checkpoint={every: 25min, mode: blocking, load: " + load + "}", "until.time=40min"}));
  const double read = load == "once" ? 28 : 8 * state;
  CHECK(seconds(run.time[Phase::checkpoint]) == exactly(28));
  CHECK(run.reconfigurations.at(0).result->storage_bytes.value == exactly(read * 1e9));
  CHECK(seconds(run.time[Phase::load]) == exactly(read / 2));
  CHECK(run.transfer_bytes.value == exactly(8 * state * 1e9));
}

TEST_CASE("One replica that grows to eight sends its state once, and the others pass it on", "[verdicts]") {
  const job::Outcome run =
      run_of(plain({"model.layers=1", "cluster.nodes=8", "training.global_batch=8", "layout={dp: 8}",
                    "policies.p.redundancy=peers", "policies.p.on_failure=shrink",
                    "events=[{at: 10min, resize: 1}, {at: 20min, resize: 8}]"}));
  const job::Reconfiguration& growth = run.reconfigurations.at(1);
  CHECK(growth.result->bytes.value == exactly(7 * 14e9));
  CHECK(seconds(growth.time[Phase::transfer]) == exactly(14.0 / 50));
}

}  // namespace elsim::test
