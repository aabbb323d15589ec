// Tests when a job leaves a node that is slow or fails often.

#include "job/support.hpp"

namespace elsim::test {

TEST_CASE("Evicting a node at half speed onto a spare loses about a minute", "[evict]") {
  const Sets sets{"events=[{at: 2000s, slow: 1, speed: 0.5}]", "cluster.spares=1", "until={steps: 400}",
                  "policies.p.redundancy=peers"};
  CHECK(seconds(run_of_replicas(sets).elapsed) == about(2000 + 200 * 20));
  // Half of the slow minute is lost, and the regroup takes 30 s.
  const Sets evicting = sets + Sets{"policies.p.evict={below: 0.75, after: 1min}", "events.0.at=2001s"};
  const job::Outcome run = run_of_replicas(evicting);
  CHECK(seconds(run.elapsed) == Approx(4000 + 30 + 30).margin(10));
  CHECK(run.reconfigurations.at(0).cause == policy::Cause::evict);
  CHECK(first_resumption(run).nodes == std::vector{0, 4, 2, 3});
  CHECK(run.interruptions == 0);

  CHECK(run_of_replicas(evicting + Sets{"events.0.speed=0.8"}).reconfigurations.empty());
  CHECK(run_of_replicas(evicting + Sets{"events.0.for=50s"}).reconfigurations.empty());
}

TEST_CASE("Without a spare, a slow node is left only if the smaller layout is faster", "[evict]") {
  // Steps take 30 s on four nodes and 40 s on three, so leaving pays below three quarters of full speed.
  const Sets sets{"training.global_batch=12", "events=[{at: 100s, slow: 1, speed: 0.5}]", "until={time: 1d}",
                  "policies.p={name: p, redundancy: peers, on_failure: shrink, evict: {below: 0.9}}"};
  CHECK(first_resumption(run_of_replicas(sets)).nodes.size() == 3);
  CHECK(run_of_replicas(sets + Sets{"events.0.speed=0.8"}).reconfigurations.empty());
}

TEST_CASE("A node that has crashed as often as `failures` says is not used again", "[evict]") {
  const job::Outcome run = run_of_replicas(
      {"cluster.spares=1", "policies.p.redundancy=peers", "policies.p.evict={failures: 2}",
       "events=[{at: 500s, crash: 1}, {at: 1000s, crash: 1}, {at: 1500s, crash: 1}, {at: 2000s, crash: 1}]"});
  CHECK(run.interruptions == 2);
  CHECK(run.reconfigurations.back().result->nodes == std::vector{0, 4, 2, 3});
}

}  // namespace elsim::test
