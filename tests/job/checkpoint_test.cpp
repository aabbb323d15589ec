#include <cmath>

#include <fmt/format.h>

#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// A job on one node, with steps of 1 s.
const Sets one_node{"model.layers=1",
                    "model.per_layer={forward: 0.5s, backward: 0.5s, params: 1e9, output: 0B}",
                    "cluster.nodes=1", "layout={dp: 1}", "training.global_batch=1"};

state::Version resumed_from(const Sets& sets, const std::string& failure) {
  const job::Outcome run =
      run_of(plain(one_node + sets + Sets{"events=[{at: " + failure + ", fail: [0], repair: 0s}]"}));
  return run.reconfigurations.at(0).result->version;
}

}  // namespace

TEST_CASE("1,000,000 steps of 3 s take 3,000,000 s", "[job]") {
  const job::Outcome run = run_of(
      plain({"model.layers=1", "layout={dp: 1}", "training.global_batch=1", "until={steps: 1000000}"}));
  CHECK(seconds(run.elapsed) == 3e6);
  CHECK(run.goodput() == 1);
}

TEST_CASE("A run with a token target ends with the step that passes the target", "[job]") {
  CHECK(run_of(plain({"until={tokens: 4001}"})).steps == 3);
}

TEST_CASE("A checkpoint counts only once it is fully written", "[checkpoint]") {
  // The first checkpoint is written from 100 s to 130 s. The second begins after 100 more steps: at 230 s if
  // the first blocked training, and at 200 s if it did not.
  const std::string mode = GENERATE("blocking", "async");
  const Sets sets{"policies.p.checkpoint={every: 100s, write_time: 30s, mode: " + mode + "}"};
  CHECK(resumed_from(sets, "120s") == 0);
  CHECK(resumed_from(sets, "131s") == 100);
  CHECK(resumed_from(sets, mode == "blocking" ? "259s" : "229s") == 100);
  CHECK(resumed_from(sets, mode == "blocking" ? "261s" : "231s") == 200);
}

TEST_CASE("Checkpoints are written and read at the speed of storage", "[checkpoint]") {
  // The state is 56 GB. Storage writes at 1 GB/s and reads at 2 GB/s.
  const job::Outcome run = run_of(plain(
      {"policies.p.checkpoint={every: 10 steps, mode: blocking}", "until={steps: 25}",
       "recovery={detect: 7s, regroup: 1s, restart: 100s}", "events=[{at: 226s, fail: [1], repair: 0s}]"}));
  CHECK(run.checkpoints == 2);
  CHECK(seconds(run.time[Phase::checkpoint]) == exactly(2 * 56));
  CHECK(seconds(run.time[Phase::lost_work]) == exactly(226 - 150 - 56));
  CHECK(seconds(run.time[Phase::load]) == exactly(28));
  CHECK(seconds(run.elapsed) == exactly(25 * 15 + 2 * 56 + 20 + 7 + 100 + 28));
  CHECK(run.transfer_bytes.value == exactly(56e9));
}

TEST_CASE("Replicas write their common state once", "[checkpoint]") {
  const job::Outcome run = run_of(
      plain({"layout={dp: 2}", "until={steps: 2}", "policies.p.checkpoint={every: 1 step, mode: blocking}"}));
  CHECK(seconds(run.time[Phase::checkpoint]) == exactly(56));
}

TEST_CASE("An async checkpoint stops training for its snapshot, even with a stated write time",
          "[checkpoint]") {
  // Each GPU copies 14 GB at 0.7 GB/s.
  const std::string write_time = GENERATE("null", "100s");
  const job::Outcome run =
      run_of(plain({"policies.p.checkpoint={every: 10 steps, mode: async}", "until={steps: 20}",
                    "policies.p.checkpoint.write_time=" + write_time, "cluster.host.pcie=0.7GB/s"}));
  CHECK(seconds(run.time[Phase::checkpoint]) == exactly(20));
}

TEST_CASE("A lazy checkpoint costs only the time by which its snapshot delays the update", "[checkpoint]") {
  const Sets sets{"policies.p.checkpoint={every: 10 steps, mode: lazy}", "until={steps: 20}"};
  CHECK(seconds(run_of(plain(sets)).time[Phase::checkpoint]) == exactly(0));
  CHECK(seconds(run_of(plain(sets + Sets{"cluster.host.pcie=0.7GB/s"})).time[Phase::checkpoint]) ==
        exactly(20 - 15));
}

TEST_CASE("A resize from live memory does not restart the checkpoint interval", "[checkpoint]") {
  // The job never trains for a whole hour between two resizes.
  const job::Outcome run = run_of(plain(
      {"policies.p={name: p, redundancy: peers, on_failure: replan, checkpoint: 1h}", "until.time=150min",
       "events=[{at: 40min, resize: 2}, {at: 80min, resize: 4}, {at: 120min, resize: 2}]"}));
  CHECK(run.resizes == 3);
  CHECK(run.checkpoints == 2);
}

TEST_CASE("With only scripted events, automatic checkpoints come every 30 minutes", "[checkpoint]") {
  const Sets sets{"policies.p.checkpoint={every: auto, mode: blocking, write_time: 1s}"};
  CHECK(resumed_from(sets, "50min") == 1800);
}

TEST_CASE("Goodput under exponential failures follows the closed form", "[checkpoint]") {
  // Daly's interval is 1,116.3 s and 209.7 s in these two cases, so `auto` must give about the same goodput.
  const auto [write, restart, every, expected] =
      GENERATE(table<int, int, std::string, double>({{60, 600, "1116s", 0.8526},
                                                     {2, 60, "210s", 0.9759},
                                                     {60, 600, "auto", 0.8526},
                                                     {2, 60, "auto", 0.9759}}));
  const job::Outcome run = run_of(plain(
      one_node +
      Sets{"failures={node_mtbf: 11135s, repair: 0s}", "until={time: 3000d}",
           fmt::format("recovery.restart={}s", restart),
           fmt::format("policies.p.checkpoint={{every: {}, mode: blocking, write_time: {}s, read_time: 0s}}",
                       every, write)}));
  CHECK(run.goodput() == Approx(expected).epsilon(0.005));
  CHECK(static_cast<double>(run.failures) == Approx(3000 * 86400.0 / 11135).epsilon(0.02));
}

}  // namespace elsim::test
