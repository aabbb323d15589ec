#include <cmath>
#include <map>

#include "faults/support.hpp"

namespace elsim::test {
namespace {

/// Returns a job on 1,000 nodes in racks of 10, which runs for 1,000 hours.
planner::JobSpec big_cluster(const std::string& failures, const Sets& more = {}) {
  return plain(Sets{"cluster.nodes=1000", "layout.dp=1", "cluster.racks.nodes=10", "until={time: 1000h}",
                    "failures=" + failures} +
               more)
      .job;
}

/// Returns the sorted times, in hours, from each node's entry in the list `from` to its next entry in `to`.
std::vector<double> hours_between(const Played& played, Nodes faults::ClusterChanges::* from,
                                  Nodes faults::ClusterChanges::* to) {
  std::map<int, double> since;
  std::vector<double> hours;
  for (const auto& [at, changes] : played.instants) {
    for (const int node : changes.*to) {
      if (since.contains(node)) hours.push_back((at - since[node]) / 3600);
    }
    for (const int node : changes.*from) since[node] = at;
  }
  std::ranges::sort(hours);
  return hours;
}

double share_below(const std::vector<double>& sorted, double limit) {
  return static_cast<double>(std::ranges::lower_bound(sorted, limit) - sorted.begin()) /
         static_cast<double>(sorted.size());
}

}  // namespace

TEST_CASE("A rack failure takes down all nodes of the rack, spares included", "[history]") {
  const Played played = play(
      plain({"cluster.spares=1", "cluster.racks.nodes=3", "events=[{at: 10s, fail_rack: 1, repair: 5s}]"})
          .job);
  CHECK(played.all(&faults::ClusterChanges::failed) == Moments{{10, 3}, {10, 4}});
  CHECK(played.all(&faults::ClusterChanges::joined) == Moments{{15, 3}, {15, 4}});
}

TEST_CASE("A preempted node is warned, and fails when the notice period ends", "[history]") {
  const planner::JobSpec spec =
      plain({"events=[{at: 10s, preempt: [1, 2], notice: 30s, repair: 5s}, {at: 20s, join: [1]}]"}).job;
  faults::FaultInjector injector(spec, spec.workload.cluster, 0);
  CHECK(injector.pop().warned == Nodes{1, 2});
  CHECK(injector.nodes_warned() == 2);
  CHECK(injector.nodes_up() == 4);
  CHECK(injector.pop().warned == Nodes{1});  // the join withdraws this node's notice
  CHECK(!injector.is_warned(1));
  CHECK(injector.is_warned(2));
  CHECK(seconds(injector.next_time()) == 40);
  CHECK(injector.pop().failed == Nodes{2});
  CHECK(injector.nodes_warned() == 0);
  CHECK(seconds(injector.next_time()) == 45);
  CHECK(injector.pop().joined == Nodes{2});
  CHECK(!injector.is_warned(2));
}

TEST_CASE("A preemption notice stays in force across a short failure", "[history]") {
  const planner::JobSpec spec =
      plain({"events=[{at: 10s, preempt: [1]}, {at: 20s, fail: [1], repair: 1s}]"}).job;
  const Played played = play(spec);
  CHECK(played.all(&faults::ClusterChanges::warned) == Moments{{10, 1}, {21, 1}});
  CHECK(played.all(&faults::ClusterChanges::failed) == Moments{{20, 1}, {130, 1}});
}

TEST_CASE("A crash leaves the node up, and has no effect on a node that is down", "[history]") {
  const planner::JobSpec spec = plain({"events=[{at: 1s, fail: [0]}, {at: 2s, crash: [0, 3]}]"}).job;
  faults::FaultInjector injector(spec, spec.workload.cluster, 0);
  injector.pop();
  CHECK(injector.pop().crashed == Nodes{3});
  CHECK(injector.is_up(3));
  CHECK(injector.losses(3) == 0);
  CHECK(injector.most_nodes_ever() == 3);
}

TEST_CASE("When slow spells overlap, the slowest one applies", "[history]") {
  const planner::JobSpec spec =
      plain({"events=[{at: 1s, slow: [2], speed: 0.5, for: 10s}, {at: 2s, slow: [2], speed: 0.8, for: 20s},"
             " {at: 3s, slow_links: [2], speed: 0.1, for: 1s}]"})
          .job;
  faults::FaultInjector injector(spec, spec.workload.cluster, 0);
  for (const NodeSpeed speed :
       {NodeSpeed{0.5, 1}, NodeSpeed{0.5, 1}, NodeSpeed{0.5, 0.1}, NodeSpeed{0.5, 1}, NodeSpeed{0.8, 1}}) {
    injector.pop();
    CHECK(injector.slow_nodes().at(2) == speed);
  }
  injector.pop();
  CHECK(injector.slow_nodes().empty());
  CHECK(play(spec).all(&faults::ClusterChanges::slowed) == Moments{{1, 2}, {3, 2}, {4, 2}, {11, 2}, {22, 2}});
}

TEST_CASE("Uptimes follow the Weibull distribution, including the exponential case", "[history]") {
  const double shape = GENERATE(0.7, 1.0, 2.0);
  const Played played =
      play(big_cluster("{node_mtbf: 10h, repair: 1h, weibull_shape: " + std::to_string(shape) + "}"));
  const std::vector<double> up =
      hours_between(played, &faults::ClusterChanges::joined, &faults::ClusterChanges::failed);
  const double scale = 10 / std::tgamma(1 + 1 / shape);
  for (const double hours : {1, 10, 25})
    CHECK(share_below(up, hours) == Approx(1 - std::exp(-std::pow(hours / scale, shape))).margin(0.01));
  CHECK(played.node_seconds_up == Approx(1e6 * 3600 * 10 / 11).epsilon(0.002));
}

TEST_CASE("A run far shorter than the MTBF sees the stated failure rate for any Weibull shape", "[history]") {
  const std::string shape = GENERATE("0.5", "3");
  const planner::JobSpec spec = big_cluster("{node_mtbf: 20000h, weibull_shape: " + shape + "}");
  double failures = 0;
  for (int run = 0; run < 200; ++run) failures += play(spec, run).count(&faults::ClusterChanges::failed);
  CHECK(failures / 200 == Approx(1000.0 * 1000 / 20000).epsilon(0.04));
}

TEST_CASE("Repair times follow their distribution", "[history]") {
  const auto repairs = [](const std::string& repair) {
    return hours_between(play(big_cluster("{node_mtbf: 20h, repair: " + repair + "}")),
                         &faults::ClusterChanges::failed, &faults::ClusterChanges::joined);
  };
  CHECK(share_below(repairs("{distribution: exponential, mean: 2h}"), 2) ==
        Approx(1 - std::exp(-1)).margin(0.01));
  // A ratio of e^(1/2) between the mean and the median corresponds to a sigma of 1.
  const std::vector<double> lognormal = repairs("{distribution: lognormal, mean: 1.6487h, median: 1h}");
  CHECK(share_below(lognormal, 1) == Approx(0.5).margin(0.01));
  CHECK(share_below(lognormal, std::exp(1)) == Approx(0.8413).margin(0.01));
}

TEST_CASE("Rack failures and bursts hit each node at the stated rate, as one interruption each",
          "[history]") {
  const auto [failures, size] =
      GENERATE(table<std::string, double>({{"{racks: {node_mtbf: 10h}, repair: 1s}", 10},
                                           {"{bursts: {node_mtbf: 10h, size: [2, 8]}, repair: 1s}", 5}}));
  const planner::JobSpec spec = big_cluster(failures);
  const Played played = play(spec);
  const auto stops = static_cast<double>(std::ranges::count_if(
      played.instants, [](const auto& instant) { return !instant.second.failed.empty(); }));
  CHECK(played.count(&faults::ClusterChanges::failed) == Approx(1e5).epsilon(0.03));
  CHECK(stops == Approx(1e5 / size).epsilon(0.03));
  CHECK(rates_of(spec).value().node_mtbf.value == exactly(36000 * size));
}

TEST_CASE("Adding one kind of fault does not change the times of the others", "[history]") {
  const std::string others =
      "software: {node_mtbf: 100h}, slow: {node_mtbf: 100h, speed: 0.5, for: 1h}, slow_links: {node_mtbf: "
      "100h, speed: 0.5, for: 1h}";
  const Played alone = play(big_cluster("{node_mtbf: 100h, repair: 0s}"));
  const Played mixed = play(big_cluster("{node_mtbf: 100h, repair: 0s, " + others + "}"));
  CHECK((alone.all(&faults::ClusterChanges::failed) == mixed.all(&faults::ClusterChanges::failed)));
  CHECK((play(big_cluster("{" + others + "}")).all(&faults::ClusterChanges::crashed) ==
         mixed.all(&faults::ClusterChanges::crashed)));
  CHECK(mixed.count(&faults::ClusterChanges::crashed) == Approx(1e4).epsilon(0.04));
  CHECK(mixed.count(&faults::ClusterChanges::slowed) == Approx(4 * 1e6 / 101).epsilon(0.04));
}

TEST_CASE("Every random preemption comes after its notice", "[history]") {
  const Played played = play(big_cluster("{preemptions: {node_mtbf: 100h, notice: 30min}}"));
  const std::vector<double> notices =
      hours_between(played, &faults::ClusterChanges::warned, &faults::ClusterChanges::failed);
  CHECK(static_cast<double>(notices.size()) == played.count(&faults::ClusterChanges::failed));
  CHECK(notices.front() == exactly(0.5));
  CHECK(notices.back() == exactly(0.5));
}

TEST_CASE("The rates of interruptions add up", "[history]") {
  const faults::FailureRates rates =
      rates_of(big_cluster("{node_mtbf: 100h, repair: 4h, software: {node_mtbf: "
                           "50h}, preemptions: {node_mtbf: 50h, repair: 1h},"
                           " slow: {node_mtbf: 10h, speed: 0.5, for: 1h}}"))
          .value();
  CHECK(rates.node_mtbf.value == exactly(20 * 3600));
  CHECK(rates.mean_repair.value == exactly(2 * 3600));
  CHECK(!rates_of(plain({"events=[{at: 1s, fail: [0]}]"}).job));
}

}  // namespace elsim::test
