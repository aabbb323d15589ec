// Tests lists of send intervals and `send_every: best`.

#include <cmath>

#include "study/support.hpp"

namespace elsim::test {
namespace {

/// A step has 64 micro-batches and takes 201 s. One send takes 4 s, so a stage cannot send after each
/// micro-batch.
const Sets long_steps{"training.global_batch=64", "cluster.inter_node.bandwidth=0.5GB/s", "until={time: 10d}",
                      "failures={node_mtbf: 4h, repair: 0s}",
                      "policies.p.redundancy={kind: vanilla, send_every: best}"};

}  // namespace

TEST_CASE("Each stage sends at its own interval", "[intervals]") {
  const Sets sets{"training.global_batch=8",
                  "policies.p.redundancy={kind: vanilla, send_every: [1, 2, 4, 8]}"};
  CHECK(traffic(step_of(plain(sets)), Traffic::redundancy).bytes.value == exactly((8 + 4 + 2 + 1) * 2e9));
  CHECK_THROWS_WITH(plain(sets + Sets{"policies.p.redundancy.send_every=[1, 2, 4]"}),
                    ContainsSubstring("send_every: lists 3 intervals, and the layout has 4 stages"));
  CHECK_THROWS_WITH(plain(sets + Sets{"policies.p.redundancy.send_every=[1, 2, 0, 4]"}),
                    ContainsSubstring("not '0'"));
  CHECK_THROWS_WITH(plain(sets + Sets{"policies.p.redundancy.payload=state"}),
                    ContainsSubstring("share one interval"));
}

TEST_CASE("No fixed interval of gradient sends does better than `best`", "[intervals]") {
  const double best = run_of(plain(long_steps)).goodput();
  for (const int every : {1, 2, 4, 8, 16, 32, 64}) {
    const double fixed =
        run_of(plain(long_steps + Sets{"policies.p.redundancy.send_every=" + std::to_string(every)}))
            .goodput();
    CAPTURE(every);
    CHECK(fixed <= best + 2e-3);
    if (every == 1 || every == 64) CHECK(fixed < best - 0.01);
  }
}

TEST_CASE("`best` sends once a step if no failure lets a step go on", "[intervals]") {
  const std::string reason =
      GENERATE("policies.p.on_failure=replan", "recovery.ladder=respawn", "failures=null");
  CHECK(step_of(plain(long_steps + Sets{reason})).send_every.front().previous == 64);
  CHECK(step_of(plain(long_steps)).send_every.front().previous < 64);
}

TEST_CASE("For snapshots, `best` is within a factor of two of Young's interval", "[intervals]") {
  // Each snapshot of 14 GB holds the update up for 28 - 15 s, and the job fails once in 10 hours.
  const StudyFolder folder("failures: {node_mtbf: 40h, repair: 0s}\n");
  const Json run =
      folder.json("run", {"--set", "cluster.host.pcie=0.5GB/s", "--set",
                          "policies.p.redundancy={kind: vanilla, payload: state, send_every: best}"});
  const double young = std::sqrt(2 * 13 * 36000.0) / 15;
  CHECK(std::abs(std::log2(run["policies"][0]["send_every"]["steps"].get<double>() / young)) < 1);
}

}  // namespace elsim::test
