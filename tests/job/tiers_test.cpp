// Tests checkpoints in host memory and on local disks, and the limits of shared storage.

#include "job/support.hpp"

namespace elsim::test {
namespace {

const Sets with_disks{"cluster.disk={size: 1TB, write: 1PB/s, read: 1PB/s}"};

}  // namespace

TEST_CASE("A recovery reads the nearest tier that outlasts both the fault and the rung", "[tiers]") {
  using enum state::Tier;
  const auto [tiers, rung, fault, tier] = GENERATE(table<std::string, std::string, std::string, state::Tier>(
      {{"{in: host, every: 1 step}", "respawn", "crash", host},
       {"{in: host, every: 1 step}", "respawn", "fail", storage},
       {"{in: host, every: 1 step, copies: 1}", "respawn", "fail", host},
       {"{in: host, every: 1 step, copies: 1}", "restart", "crash", storage},
       {"[{in: host, every: 1 step}, {in: disk, every: 1 step}]", "respawn", "crash", host},
       {"[{in: host, every: 1 step}, {in: disk, every: 1 step}]", "restart", "crash", disk},
       {"{in: disk, every: 1 step}", "restart", "fail", storage},
       {"{in: disk, every: 1 step, copies: 1}", "restart", "fail", disk}}));
  CAPTURE(tiers, rung, fault);
  const job::Outcome run = run_of_replicas(
      with_disks + Sets{"layout.zero=3", "cluster.spares=1", "policies.p.checkpoint.tiers=" + tiers,
                        "recovery.ladder=" + rung, "events=[{at: 2005s, " + fault + ": 1}]"});
  CHECK(first_resumption(run).tier == tier);
  CHECK(first_resumption(run).version == (tier == storage ? 180 : 200));
  CHECK(recoveries(run, tier == storage ? state::Source::checkpoint : state::Source::replica) == 1);
}

TEST_CASE("A newer version in a further tier is preferred to an older one nearby", "[tiers]") {
  const job::Outcome run = run_of_replicas({"policies.p.checkpoint.tiers={in: host, every: 170 steps}",
                                            "recovery.ladder=respawn", "events=[{at: 2000s, crash: 1}]"});
  CHECK(first_resumption(run).tier == state::Tier::storage);
  CHECK(first_resumption(run).version == 180);
}

TEST_CASE("A tier takes as long as its bytes need on PCIe, the network or the disks", "[tiers]") {
  // Each of four nodes has 14 GB of state, and writes it once.
  const auto stall = [](const std::string& tier, const Sets& more) {
    const Sets sets{"policies.p.checkpoint.tiers={every: 10 steps, mode: blocking, " + tier + "}",
                    "until={steps: 15}"};
    return seconds(run_of(plain(with_disks + sets + more)).time[Phase::checkpoint]);
  };
  CHECK(stall("in: host", {"cluster.host.pcie=7GB/s"}) == about(2));
  CHECK(stall("in: host, copies: 1", {}) == about(14.0 / 50));
  CHECK(stall("in: host, copies: 2", {}) == about(2 * 14.0 / 50));
  CHECK(stall("in: disk", {"cluster.disk.write=2GB/s"}) == about(7));
  CHECK(stall("in: disk, copies: 1", {"cluster.disk.write=2GB/s"}) == about(14));
}

TEST_CASE("A tier's copies share the network with the step", "[tiers]") {
  // The all-reduce sends 12 GB from each node. The copy of 14 GB is still under way when it starts.
  const Sets sets{"layout={dp: 4, zero: 1}", "training.global_batch=4",
                  "cluster.inter_node.bandwidth=0.5GB/s", "until={steps: 15}"};
  const auto delay = [&](const std::string& copies) {
    return seconds(
        run_of(plain(sets +
                     Sets{"policies.p.checkpoint.tiers={in: host, every: 10 steps, copies: " + copies + "}"}))
            .time[Phase::checkpoint]);
  };
  CHECK(delay("0") == about(0));
  // The copy has the link to itself for 12 s, and its other 8 GB then delay the all-reduce by their own time.
  CHECK(delay("1") == about(8 / 0.5));
}

TEST_CASE("A load from disk runs at the disk's speed, and a node's storage limit bounds its share",
          "[tiers]") {
  const Sets crash{"events=[{at: 400s, crash: 1}]", "recovery.ladder=restart"};
  const Sets from_disk{"cluster.disk.read=2GB/s", "policies.p.checkpoint.tiers={in: disk, every: 10 steps}"};
  CHECK(seconds(run_of(plain(with_disks + crash + from_disk)).time[Phase::load]) == about(14.0 / 2));
  const job::Outcome limited = run_of(
      plain(crash + Sets{"cluster.storage={write: 1TB/s, read: 1TB/s, per_node: 0.5GB/s}",
                         "policies.p.checkpoint={every: 20 steps, mode: blocking}", "until={steps: 30}"}));
  CHECK(seconds(limited.time[Phase::checkpoint]) == about(14 / 0.5));
  CHECK(seconds(limited.time[Phase::load]) == about(14 / 0.5));
}

TEST_CASE("Typical storage grows with the cluster, but more slowly", "[tiers]") {
  const auto write = [](const char* nodes) {
    return plain({"cluster.storage=typical", "layout.dp=1", nodes}).job.workload.cluster.storage.write;
  };
  const double growth = write("cluster.nodes=400") / write("cluster.nodes=4");
  CHECK(growth > 1);
  CHECK(growth < 100);
}

TEST_CASE("A policy whose tiers do not fit is infeasible, and says what is short", "[tiers]") {
  const auto reason = [](const Sets& sets) {
    return run_study(plain(with_disks + sets), Fidelity::jump).policies.front().infeasible.value_or("fits");
  };
  // A tier needs room for the versions that it keeps and for the one being written: 2 x 2 x 14 GB.
  const Sets host{"policies.p.checkpoint.tiers={in: host, copies: 1}"};
  CHECK(reason(host + Sets{"cluster.host.memory=57GB"}) == "fits");
  CHECK_THAT(reason(host + Sets{"cluster.host.memory=55GB"}), ContainsSubstring("host"));
  const Sets disk{"policies.p.checkpoint.tiers={in: disk, keep: 3}"};
  CHECK(reason(disk + Sets{"cluster.disk.size=57GB"}) == "fits");
  CHECK_THAT(reason(disk + Sets{"cluster.disk.size=55GB"}), ContainsSubstring("disk"));
}

TEST_CASE("Many replicas restore their shards from their own hosts, and all-gather the weights", "[tiers]") {
  const job::Outcome run = run_of(plain(
      {"cluster.nodes=32", "layout={dp: 32, zero: 1}", "training.global_batch=32", "recovery.ladder=respawn",
       "policies.p.checkpoint.tiers={in: host, every: 1 step}", "events=[{at: 100s, crash: 1}]"}));
  // Each node receives the 31 shards of the 8 GB of weights that it does not hold.
  CHECK(run.transfer_bytes.value == exactly(32 * 8e9 * 31 / 32));
  CHECK(seconds(run.time[Phase::transfer]) == about(8.0 * 31 / 32 / 50));
}

TEST_CASE("The save before a planned change goes to a tier that outlasts the node that leaves", "[tiers]") {
  const job::Outcome run = run_of_replicas(
      with_disks + Sets{"layout.zero=3", "cluster.spares=1", "policies.p.checkpoint.on_notice=true",
                        "policies.p.checkpoint.tiers={in: disk}",
                        "events=[{at: 1001s, preempt: 1, notice: 2min}]"});
  CHECK(first_resumption(run).tier == state::Tier::storage);
  CHECK(run.time[Phase::lost_work] == Time{});
}

}  // namespace elsim::test
