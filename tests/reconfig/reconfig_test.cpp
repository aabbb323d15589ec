#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "analysis/output/words.hpp"
#include "support/console.hpp"
#include "support/dice.hpp"
#include "support/random_scenario.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

using Answer = nlohmann::json;

/// Runs `elsim reconfig` on the plain scenario, with 30 s to detect, 15 s to regroup and 300 s to restart.
Reply reconfig(const Sets& sets, const std::vector<std::string>& flags) {
  const Scratch scratch;
  std::vector<std::string> words{"reconfig", scratch.write("plain.yaml", plain_yaml)};
  for (const std::string& set : Sets{"recovery={detect: 30s, regroup: 15s, restart: 300s}"} + sets)
    words.insert(words.end(), {"--set", set});
  return elsim(words + flags);
}

Answer answer(const Sets& sets, const std::vector<std::string>& flags) {
  const Reply reply = reconfig(sets, flags + Sets{"--json", "--no-files"});
  INFO(reply.err);
  REQUIRE(reply.status == 0);
  return Answer::parse(reply.out);
}

double number(const Answer& value) { return value.get<double>(); }

/// Four replicas of 56 GB with no gradients to reduce. A step takes 12 s for each sequence of the busiest
/// replica.
const Sets sharded_replicas{"layout={dp: 4, zero: 1}", "training.global_batch=12",
                            "policies.p.redundancy=peers", "training.bytes_per_param.gradients=0"};

}  // namespace

TEST_CASE("reconfig itemises the cost of a planned departure of a ZeRO 1 rank", "[reconfig]") {
  const Answer change = answer(sharded_replicas, {"--leave", "3", "--to", "dp=3"});
  CHECK(change["recoverable"] == true);
  CHECK(change["layout"]["dp"] == 3);
  CHECK(number(change["bytes"]) == 24e9);
  CHECK(number(change["lower_bound_bytes"]) == 24e9);
  CHECK(change["bytes_by_state"] == Answer{{"weights", 0}, {"master", 8e9}, {"moments", 16e9}});
  CHECK(change["bytes_by_source"] == Answer{{"gpu", 24e9}, {"host", 0}, {"disk", 0}, {"storage", 0}});
  CHECK(number(change["transfer_s"]) == exactly(12.0 / 50));
  CHECK(number(change["lower_bound_s"]) == exactly(12.0 / 50));
  CHECK(number(change["total_s"]) == exactly(15 + 12.0 / 50));
  CHECK(change["busiest_pair"] == Answer{{"from_node", 3}, {"to_node", 2}, {"bytes", 12e9}});
  CHECK(number(change["bottleneck"]["bytes"]) == 12e9);
  // 56 GB are written at 1 GB/s, and read at 2 GB/s.
  CHECK(number(change["checkpoint_restart_s"]) == exactly(56 + 300 + 56 / 2.0));
  CHECK(change["payback_steps"].is_null());
  double listed = 0;
  for (const Answer& transfer : change["transfers"]) listed += number(transfer["bytes"]);
  CHECK(listed == Approx(24e9).margin(10));
}

TEST_CASE("reconfig and a run agree on the cost of replacing a lost node with a spare",
          "[reconfig][property]") {
  int moves = 0;
  for (int seed = 0; seed < 60; ++seed) {
    // `reconfig` stops the whole job, and cannot know which tier is the newest when the fault comes.
    const Sets sets = random_scenario(seed) + Sets{"failures=null",
                                                   "events=null",
                                                   "cluster.spares=1",
                                                   "until={time: 3h}",
                                                   "policies.p.checkpoint.every=30min",
                                                   "policies.p.stops=job",
                                                   "policies.p.checkpoint.tiers=null"};
    const int lost = Dice(seed).between(0, plain(sets).job.workload.cluster.nodes - 1);
    CAPTURE(seed, lost);
    const Answer change = answer(sets, {"--lost", std::to_string(lost)});
    const job::Outcome run =
        run_of(plain(sets + Sets{fmt::format("events=[{{at: 55min, fail: [{}]}}]", lost)}));
    const job::Reconfiguration& made = run.reconfigurations.at(0);
    const job::Reconfiguration::Result result = made.result.value();
    if (change["rung"] != output::word(result.rung)) continue;  // the first rung did not work in the run
    CHECK(change["source"] == output::word(result.source));
    if (change["nodes"] != Answer(result.nodes)) {
      CHECK(number(change["bytes"]) < result.bytes.value);
      continue;
    }
    CHECK(number(change["bytes"]) == Approx(result.bytes.value).margin(10));
    // `reconfig` assumes that the GPUs have trained past the last snapshot. In a run the snapshot may still
    // be current, and then the times differ.
    const bool snapshots = std::ranges::any_of(sets, [](const std::string& set) {
      return set.find("payload: state") != std::string::npos ||
             set.find("payload: weights") != std::string::npos;
    });
    if (snapshots && result.version == made.stopped_at) continue;
    for (const Phase phase : {Phase::detect, Phase::regroup, Phase::restart, Phase::transfer, Phase::load})
      CHECK(number(change["time_s"][output::word(phase)]) == exactly(seconds(made.time[phase])));
    moves += made.time[Phase::transfer] > Time{} ? 1 : 0;
  }
  CHECK(moves >= 20);
}

TEST_CASE("A node holding 112.4 GB is replaced over 400 Gbps in 122.25 s, detection included", "[reconfig]") {
  const Sets sets{"layout={dp: 4}", "training.global_batch=4", "policies.p.redundancy=peers",
                  "model.per_layer.params=2007142857", "recovery={detect: 120s, regroup: 0s}"};
  const Answer change = answer(sets, {"--lost", "1", "--add", "1"});
  CHECK(change["nodes"] == Answer{0, 4, 2, 3});
  CHECK(number(change["total_s"]) == Approx(122.25).margin(0.005));
  CHECK(number(change["time_s"]["detect"]) == 120);
  CHECK(answer(sets + Sets{"cluster.spares=2"}, {"--lost", "1"})["total_s"] == change["total_s"]);
}

TEST_CASE("Growth has paid for itself once the steps gained outweigh the change", "[reconfig]") {
  const Answer change = answer(sharded_replicas + Sets{"layout.zero=0", "recovery.regroup=100s"},
                               {"--add", "2", "--to", "dp=6"});
  CHECK(number(change["step_before_s"]) == 36);
  CHECK(number(change["step_after_s"]) == 24);
  CHECK(change["payback_steps"] == 9);  // the change takes 101.12 s, and each step gains 12 s
}

TEST_CASE("Leaving ZeRO 3 on many nodes is a ring all-gather of the weights", "[reconfig]") {
  const Answer change = answer(
      sharded_replicas + Sets{"cluster.nodes=64", "layout={dp: 64, zero: 3}", "training.global_batch=64"},
      {"--to", "zero=1"});
  CHECK(number(change["bytes"]) == exactly(63 * 8e9));
  CHECK(number(change["transfer_s"]) == exactly(63.0 / 64 * 8 / 50));
}

TEST_CASE("A change to the same layout costs nothing, even without redundancy", "[reconfig]") {
  const Answer change = answer({}, {"--to", "pp=4"});
  CHECK(change["bytes"] == 0);
  CHECK(change["total_s"] == 0);
}

TEST_CASE("reconfig takes as long as the same change in a run", "[reconfig]") {
  const std::string redundancy =
      GENERATE("none", "vanilla", "{kind: double, payload: state, send_every: 2 steps}");
  const Sets sets{"policies.p.redundancy=" + redundancy, "policies.p.checkpoint.every=1min",
                  "cluster.spares=1", "cluster.host.pcie=20GB/s"};
  const job::Outcome run = run_of(plain(
      sets + Sets{"recovery={detect: 30s, regroup: 15s, restart: 300s}", "events=[{at: 1000s, fail: [2]}]"}));
  const job::Reconfiguration& made = run.reconfigurations.at(0);
  const Answer change = answer(sets, {"--lost", "2"});
  CHECK(number(change["total_s"]) == exactly(seconds(made.result.value().at - made.at)));
  CHECK(number(change["bytes"]) == exactly(made.result.value().bytes.value));
}

TEST_CASE("reconfig uses the cluster's node numbers, and picks the same spare as a run", "[reconfig]") {
  const bool repack = GENERATE(false, true);
  const Sets sets{"policies.p.redundancy=vanilla", "cluster.spares=2", "layout.placement=[0, 1, 3, 4]",
                  "cluster.racks={nodes: 3, oversubscription: 12}",
                  repack ? "cluster.racks.repack=true" : "cluster.racks.repack=false"};
  const Answer change = answer(sets, {"--lost", "4"});
  const int spare = repack ? 2 : 5;  // the first spare, or the one in node 4's rack
  CHECK(change["lost"] == Answer{4});
  CHECK(change["nodes"] == Answer{0, 1, 3, spare});
  CHECK(change["busiest_pair"]["from_node"] == 3);
  CHECK(change["transfers"].at(0)["to_node"] == spare);
  // The transfer runs at the full speed of the NIC, so no uplink limits it.
  CHECK(number(change["transfer_s"]) == exactly(number(change["bytes"]) / 50e9));

  const job::Outcome run = run_of(plain(sets + Sets{"events=[{at: 1000s, fail: [4]}]"}));
  CHECK(change["nodes"] == Answer(run.reconfigurations.at(0).result.value().nodes));
  CHECK(number(change["transfer_s"]) == exactly(seconds(run.time[Phase::transfer])));
  CHECK_THAT(reconfig(sets, {"--lost", "2", "--no-files"}).err, ContainsSubstring("node 2 is a spare"));
}

TEST_CASE("A change that cannot be made is reported as a result, with the reason", "[reconfig]") {
  const Sets copies{"policies.p.redundancy=vanilla"};
  const Answer lost = answer(copies, {"--lost", "1,2"});
  CHECK(lost["recoverable"] == false);
  CHECK(lost["possible"] == false);
  CHECK_THAT(lost["reason"].get<std::string>(),
             ContainsSubstring("layer 3") && ContainsSubstring("no checkpoints"));

  const Answer reloaded = answer(copies + Sets{"policies.p.checkpoint.every=1h"}, {"--lost", "1,2"});
  CHECK(reloaded["recoverable"] == false);
  CHECK(number(reloaded["time_s"]["restart"]) == 300);

  const Sets small = copies + Sets{"cluster.gpu.memory=25GB"};
  CHECK_THAT(answer(small, {"--leave", "2,3"})["reason"].get<std::string>(),
             ContainsSubstring("no layout fits"));
  CHECK_THAT(answer(small, {"--to", "pp=2"})["reason"].get<std::string>(), ContainsSubstring("does not fit"));
  CHECK_THAT(reconfig(copies, {"--lost", "0,1,2,3", "--no-files"}).out, ContainsSubstring("no node is left"));
}

TEST_CASE("The matrix holds every pair of sizes", "[reconfig]") {
  const Answer costs =
      answer(sharded_replicas + Sets{"layout.zero=0", "cluster.gpu.memory=58GB"}, {"--matrix", "4,2,3"});
  REQUIRE(costs["matrix"].size() == 9);
  for (const Answer& cell : costs["matrix"]) {
    const double added = std::max(number(cell["to"]) - number(cell["from"]), 0.0);
    CHECK(number(cell["bytes"]) == 56e9 * added);
    CHECK(number(cell["total_s"]) ==
          exactly(cell["to"] == cell["from"] ? 0 : 15 + (added > 0 ? 56.0 / 50 : 0)));
  }
}

TEST_CASE("reconfig draws its three plots", "[reconfig]") {
  const Scratch results;
  const Sets sets = sharded_replicas + Sets{"cluster.gpu.memory=40GB"};
  for (const Sets& flags : {Sets{"--matrix", "1,3,4"}, Sets{"--lost", "0,1,2,3"}, Sets{"--leave", "3"}})
    CHECK_THAT(reconfig(sets, flags + Sets{"--out", results / "out"}).err, !ContainsSubstring("warning"));
  CHECK_THAT(read_file(results / "out/plots/cost_matrix.svg"), ContainsSubstring("no fit"));
  CHECK_THAT(read_file(results / "out/plots/change_phases.svg"), ContainsSubstring("regroup"));
  CHECK_THAT(read_file(results / "out/plots/transfers.tsv"), ContainsSubstring("3\t2\t12\n"));
  CHECK(std::filesystem::exists(results / "out/plots/transfers.svg"));
}

TEST_CASE("reconfig refuses invalid options, and names the flag", "[reconfig]") {
  for (const Sets& flags :
       {Sets{"--lost", "4"}, Sets{"--lost", "1,,2"}, Sets{"--leave", "1,1"}, Sets{"--add", "x"},
        Sets{"--lost", "1", "--leave", "1"}, Sets{"--to", "dp"}, Sets{"--to", "dq=2"}, Sets{"--to", "dp=2"},
        Sets{"--to", "placement=[3,2,1,0]"}, Sets{"--matrix", "4"}, Sets{"--matrix", "2,3", "--add", "1"},
        Sets{"--policy", "q"}}) {
    const Reply reply = reconfig({}, flags + Sets{"--no-files"});
    CAPTURE(flags);
    CHECK(reply.status == 2);
    CHECK_THAT(reply.err, ContainsSubstring(flags.front()));
  }
}

TEST_CASE("reconfig reads a lost node's state from a neighbour's disk if a tier keeps it there",
          "[reconfig]") {
  const Answer change = answer(
      {"cluster.spares=1", "cluster.disk={size: 1TB, write: 1GB/s, read: 2GB/s}",
       "recovery={ladder: restart, restart: 100s}", "policies.p.checkpoint.tiers={in: disk, copies: 1}"},
      {"--lost", "1"});
  CHECK(change["tier"] == "disk");
  CHECK(change["rung"] == "restart");
  CHECK(change["bytes_by_source"]["disk"] == 14e9);
  // The neighbour reads its own 14 GB and the lost node's.
  CHECK(number(change["time_s"]["load"]) == exactly(2 * 14.0 / 2));
}

}  // namespace elsim::test
