// Tests how a job changes its layout when nodes are lost, return or are resized.

#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Four replicas of 56 GB with no gradients to reduce. A step takes 12 s for each sequence of the busiest
/// replica.
const Sets replicas{"layout={dp: 4}", "training.global_batch=12", "training.bytes_per_param.gradients=0",
                    "policies.p.redundancy=peers", "policies.p.on_failure=shrink"};

const job::Reconfiguration::Result& result_of(const job::Outcome& run, std::size_t index) {
  return run.reconfigurations.at(index).result.value();
}

}  // namespace

TEST_CASE("With on_failure: wait, the job pauses until the node is back", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"policies.p.on_failure=wait", "recovery.detect=30s",
                                   "events=[{at: 100s, fail: [1]}, {at: 400s, join: [1]}]"}));
  CHECK(seconds(run.time[Phase::waiting]) == 270);
  CHECK(recoveries(run, state::Source::peer) == 1);
}

TEST_CASE("Shrink runs fewer replicas at the same batch, and grows back at a step's end", "[reshape]") {
  const job::Outcome run = run_of(plain(replicas + Sets{"events=[{at: 72s, fail: [1], repair: 100s}]"}));
  CHECK(result_of(run, 0).to.lanes() == 3);
  CHECK(result_of(run, 0).bytes.value == 0);
  CHECK(run.reconfigurations.at(1).cause == policy::Cause::grow);
  CHECK(seconds(run.reconfigurations.at(1).at) == 72 + 3 * 48);
  CHECK(result_of(run, 1).nodes == std::vector{0, 1, 2, 3});
  CHECK(seconds(run.time[Phase::degraded]) == 3 * (48 - 36));
  CHECK(seconds(run.time[Phase::transfer]) == exactly(56.0 / 50));
}

TEST_CASE("State that full GPUs freed during a move is unavailable after a failure in that move",
          "[reshape]") {
  // Shards grow from 12 to 16 GB. The move starts at about 74 s, and takes 12 s over PCIe.
  const auto source_with = [](const std::string& memory) {
    const Sets sets{"layout.zero=1",
                    "training.bytes_per_param.weights=0.125",
                    "cluster.gpu.memory=" + memory,
                    "policies.p.redundancy=vanilla",
                    "cluster.host.pcie=1GB/s",
                    "events=[{at: 60s, resize: 3}, {at: 80s, fail: [1]}]"};
    return result_of(run_of(plain(replicas + sets)), 0).source;
  };
  CHECK(source_with("100GB") == state::Source::replica);
  CHECK(source_with("18GB") == state::Source::scratch);
}

TEST_CASE("A job that never grows stays small when the node returns", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"policies.p.grow=never", "events=[{at: 72s, fail: [1], repair: 100s}]"}));
  CHECK(run.reconfigurations.size() == 1);
}

TEST_CASE("A free spare is taken before the job shrinks", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"cluster.spares=1", "events=[{at: 72s, fail: [1], repair: 100s}]"}));
  CHECK(run.reconfigurations.size() == 1);
  CHECK(result_of(run, 0).nodes == std::vector{0, 4, 2, 3});
}

TEST_CASE("Shrink waits if not even one replica is left", "[reshape]") {
  const job::Outcome run =
      run_of(plain({"policies.p.on_failure=shrink", "events=[{at: 100s, fail: [1], repair: 200s}]"}));
  CHECK(seconds(run.time[Phase::waiting]) == 200);
}

TEST_CASE("Two pipelines of two nodes go on when one node is lost, though a pipeline needs two",
          "[reshape]") {
  const job::Outcome run = run_of(plain({"model.layers=6", "cluster.gpu.memory=50GB", "layout={pp: 2, dp: 2}",
                                         "training.global_batch=16", "policies.p.redundancy=peers",
                                         "policies.p.on_failure=replan", "events=[{at: 100s, fail: [1]}]"}));
  CHECK(to_text(result_of(run, 0).to) == "tp 1 x pp 3 x dp 1");
  CHECK(result_of(run, 0).source == state::Source::peer);
  CHECK(seconds(run.time[Phase::waiting]) == 0);
}

TEST_CASE("A resize waits for the step's end, releases the highest nodes and reads from them", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"layout.zero=1", "recovery={detect: 30s, regroup: 15s, restart: 300s}",
                                   "events=[{at: 50s, resize: 3}]", "until={steps: 5}"}));
  const job::Reconfiguration& change = run.reconfigurations.at(0);
  CHECK(change.stopped_at == 2);
  CHECK(result_of(run, 0).nodes == std::vector{0, 1, 2});
  CHECK(result_of(run, 0).bytes.value == exactly(24e9));
  CHECK(seconds(result_of(run, 0).at - change.at) == exactly(15 + 0.24));
  CHECK(seconds(run.time[Phase::lost_work]) == 0);
  CHECK(run.resizes == 1);
  CHECK(run.interruptions == 0);
}

TEST_CASE("Without redundancy a resize is save, restart and load", "[reshape]") {
  const job::Outcome run = run_of(plain(replicas + Sets{"policies.p.redundancy=none", "recovery.restart=300s",
                                                        "events=[{at: 50s, resize: 2}]"}));
  const TimeByPhase& time = run.reconfigurations.at(0).time;
  CHECK(seconds(time[Phase::checkpoint]) == exactly(56));
  CHECK(seconds(time[Phase::restart]) == 300);
  CHECK(seconds(time[Phase::load]) == exactly(28));
  CHECK(result_of(run, 0).version == 2);
}

TEST_CASE("A failure in the middle of a resize is recovered from", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"layout.zero=1", "recovery.regroup=100s",
                                   "events=[{at: 50s, resize: 3}, {at: 100s, fail: [3]}]"}));
  CHECK(result_of(run, 0).source == state::Source::scratch);  // the leaving node's shard is lost
  CHECK(result_of(run, 0).to.lanes() == 3);
  CHECK(run.interruptions == 1);
}

TEST_CASE("Growth into spares can lift goodput above 1", "[reshape]") {
  const job::Outcome run = run_of(
      plain(replicas + Sets{"cluster.spares=2", "events=[{at: 0s, resize: 6}]", "until={steps: 1000}"}));
  CHECK(seconds(run.time[Phase::degraded]) == 1000 * (24 - 36));
  CHECK(run.goodput() == Approx(1.5).epsilon(1e-3));
}

TEST_CASE("A job that is resized upwards but cannot grow keeps training in its layout", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"policies.p.on_failure=wait", "cluster.spares=2",
                                   "events=[{at: 10s, fail: [5]}, {at: 20s, resize: 6}]"}));
  CHECK(run.steps == 100);
}

TEST_CASE("A job that is resized below any layout saves, and waits for a larger size", "[reshape]") {
  const Sets tight{"cluster.gpu.memory=40GB", "policies.p.redundancy=peers"};
  const job::Outcome ended = run_of(plain(tight + Sets{"events=[{at: 140s, resize: 1}]"}));
  CHECK(ended.steps == 10);
  CHECK_THAT(ended.stalled.value(), ContainsSubstring("resized to 1, and no layout fits"));

  const job::Outcome revived =
      run_of(plain(tight + Sets{"events=[{at: 140s, resize: 1}, {at: 500s, resize: 4}]"}));
  CHECK(seconds(revived.time[Phase::checkpoint]) == exactly(56));
  CHECK(seconds(revived.time[Phase::waiting]) == exactly(500 - 150 - 56));
  CHECK(result_of(revived, 0).source == state::Source::checkpoint);
  CHECK(result_of(revived, 0).version == 10);

  const auto with = [&](const std::string& event) {
    return run_of(
        plain(tight + Sets{"events=[{at: 140s, resize: 1}, {at: 500s, resize: 4}, " + event + "]"}));
  };
  CHECK(with("{at: 300s, fail: [3], repair: 1s}").interruptions == 0);
  CHECK(result_of(with("{at: 160s, crash: [0]}"), 0).source == state::Source::scratch);
  CHECK(with("{at: 100s, preempt: [0], notice: 10min}").reconfigurations.at(0).stopped_at == 10);
}

TEST_CASE("A job resized to the nodes that it runs on keeps its state, even if no new layout fits",
          "[reshape]") {
  // Under GPipe a replica keeps 4 GB for each of its sequences: three fit, and four do not.
  const job::Outcome run = run_of(plain(
      {"layout={dp: 4, schedule: gpipe}", "training.global_batch=12", "model.layers=1",
       "model.per_layer.params=1e6", "model.per_layer.output=4GB", "cluster.gpu.memory=13GB",
       "policies.p.redundancy=peers", "policies.p.on_failure=drop", "cluster.inter_node.bandwidth=1TB/s",
       "events=[{at: 100s, fail: [3]}, {at: 200s, resize: 3}, {at: 300s, crash: [0]}]"}));
  CHECK(recoveries(run, state::Source::peer) == 2);
}

TEST_CASE("A resized job returns to the layout of its new size, and to its whole batch", "[reshape]") {
  const job::Outcome run =
      run_of(plain({"training.global_batch=24", "policies.p.redundancy=peers", "policies.p.on_failure=drop",
                    "events=[{at: 100s, resize: 3}, {at: 1000s, fail: [1, 3], repair: 200s}]"}));
  CHECK(result_of(run, 1).to.batch() == 16);
  CHECK(result_of(run, 2).to == result_of(run, 0).to);
}

TEST_CASE("The decision to grow counts the remaining tokens, not the steps taken with a small batch",
          "[reshape]") {
  // The target is the tokens of 100 full steps. After 120 steps with a quarter of the batch, 70% of them are
  // left.
  const job::Outcome run = run_of(plain(
      replicas + Sets{"policies.p.on_failure=drop", "policies.p.grow=when_it_pays", "until={tokens: 1200000}",
                      "recovery.regroup=100s", "events=[{at: 1s, fail: [1, 2, 3], repair: 4420s}]"}));
  CHECK(run.resizes == 1);
}

TEST_CASE("Replan takes the time to load a checkpoint into account", "[reshape]") {
  // Three replicas train fastest, but each would read the 168 GB that a single pipeline reads only once.
  const Sets sets{"model.layers=12",
                  "training.global_batch=48",
                  "policies.p.on_failure=replan",
                  "policies.p.checkpoint={every: 5 steps, write_time: 1s, load: each}",
                  "until.time=12000s",
                  "events=[{at: 4000s, fail: [3]}]"};
  CHECK(result_of(run_of(plain(sets + Sets{"cluster.storage.read=100GB/s"})), 0).to.lanes() == 3);
  CHECK(result_of(run_of(plain(sets + Sets{"cluster.storage.read=0.1GB/s"})), 0).to.lanes() == 1);
}

TEST_CASE("The decision to grow uses the time that the remaining steps take in the small layout",
          "[reshape]") {
  // Eleven steps are left. Each takes 144 s on one node and 36 s on four, so a stop of up to 1,188 s pays
  // off.
  const auto resizes = [](const std::string& regroup) {
    return run_of(
               plain(replicas + Sets{"policies.p.grow=when_it_pays", "until={steps: 12}",
                                     "recovery.regroup=" + regroup + "s",
                                     "events=[{at: 40s, fail: [1, 2, 3]}, {at: " +
                                         std::to_string(std::stoi(regroup) + 50) + "s, join: [1, 2, 3]}]"}))
        .resizes;
  };
  CHECK(resizes("1100") == 1);
  CHECK(resizes("1250") == 0);
}

TEST_CASE("Replan keeps two nodes for its copies, even if one node without copies would be faster",
          "[reshape]") {
  const job::Outcome run =
      run_of(plain({"cluster.nodes=3", "layout={pp: 3}", "cluster.inter_node.bandwidth=0.05GB/s",
                    "policies.p.redundancy=vanilla", "policies.p.on_failure=replan", "until.time=3h",
                    "events=[{at: 10min, fail: [2]}]"}));
  CHECK(result_of(run, 0).nodes.size() == 2);
}

TEST_CASE("With no layout stated, the job starts in the fastest that fits", "[reshape]") {
  const Sets open{"layout=null", "training.global_batch=16", "cluster.inter_node.bandwidth=0.1GB/s"};
  CHECK(to_text(step_of(plain(open)).layout) == "tp 1 x pp 4 x dp 1");
  CHECK(to_text(step_of(plain(open + Sets{"cluster.inter_node.bandwidth=1TB/s"})).layout) ==
        "tp 1 x pp 1 x dp 4");
}

TEST_CASE("A policy that does not fit is marked infeasible, and the others run", "[reshape]") {
  const Study study =
      run_study(plain({"cluster.gpu.memory=21GB", "policies=[double, vanilla]"}), Fidelity::jump);
  CHECK_THAT(study.policies[0].infeasible.value(), ContainsSubstring("22 GB"));
  CHECK(study.policies[1].runs.at(0).steps > 0);
}

TEST_CASE("A job with experts, or with stages of different width, survives a lost node and grows back",
          "[reshape]") {
  const std::string layout = GENERATE(
      "{pp: 2, dp: 8, ep: 4, zero: 1}", "{tp: 2, cp: 2, dp: 4, ep: 2, zero: 3, shard_group: 4}",
      "{stages: [{layers: 1, tp: 4, dp: 1}, {layers: 1, tp: 2, dp: 2}, {layers: 2, tp: 2, dp: 4}], zero: 1}");
  const job::Outcome run = run_of(scenario_from(
      "{model: {like: mixtral-8x7b, layers: 4}, cluster: {nodes: 4, gpus_per_node: 4}, training: "
      "{global_batch: 32},"
      " until: {time: 1h}, events: [{at: 10min, fail: [0], repair: 10min}], policies: [vanilla]}",
      {"layout=" + layout}));
  CHECK(result_of(run, 0).version == run.reconfigurations.at(0).stopped_at);
  CHECK(result_of(run, 1).to == run.reconfigurations.at(0).from);
}

TEST_CASE("Released nodes keep no copies once the new ones are in place", "[reshape]") {
  const job::Outcome run =
      run_of(plain(replicas + Sets{"policies.p.redundancy=vanilla",
                                   "events=[{at: 10min, resize: 2}, {at: 25min, fail: [0, 1]}]"}));
  CHECK(result_of(run, 1).source == state::Source::scratch);
}

}  // namespace elsim::test
