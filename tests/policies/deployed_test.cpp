// Tests that each preset of a deployed system recovers as its documentation describes.

#include "job/support.hpp"

namespace elsim::test {

TEST_CASE("Each deployed system replaces a lost node by its own rung, and from its own tier", "[deployed]") {
  using enum state::Tier;
  using enum policy::Rung;
  // The downtime is the system's detection and the longer of its rung and its spare's preparation.
  const auto [preset, rung, tier, down] = GENERATE(table<std::string, policy::Rung, state::Tier, double>(
      {{"slurm", restart, storage, 300 + 500},
       {"torchelastic", respawn, storage, 15 + 90},
       {"nvrx, recovery: {ladder: regroup}", regroup, disk, 30 + 30},
       {"hyperpod, recovery: {ladder: regroup}", regroup, gpu, 5 + 30},
       {"multi-tier", respawn, host, 5 + 90},
       {"byterobust", respawn, host, 10 + 90},
       {"ft-hsdp", respawn, gpu, 5}}));
  CAPTURE(preset);
  const job::Outcome run = run_of_replicas(
      {"policies=[{like: " + preset + "}]", "cluster.spares=1", "events=[{at: 2005s, fail: 1}]"});
  CHECK(run.reconfigurations.back().result->rung == rung);
  CHECK(run.reconfigurations.back().result->tier == tier);
  CHECK(downtime_of(run) == about(down));
}

}  // namespace elsim::test
