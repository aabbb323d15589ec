#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "faults/support.hpp"
#include "support/console.hpp"
#include "support/shared_data.hpp"

namespace elsim::test {
namespace {

/// Returns the plain scenario with this log as its failure trace.
scenario::Scenario replaying(const std::string& log, const Sets& sets = {}) {
  const Scratch scratch;
  return plain(Sets{"layout.dp=1", "failures.trace=" + scratch.write("log.csv", log)} + sets);
}

std::string notes_of(const scenario::Scenario& scenario) { return nlohmann::json(scenario.notes).dump(); }

const std::string two_outages = "node,start_s,end_s\nn1,100,200\nn3,300,1000\n";

}  // namespace

TEST_CASE("A log of the cluster's own nodes is replayed as it is", "[replay]") {
  const scenario::Scenario scenario = replaying(two_outages);
  const Played played = play(scenario.job);
  CHECK(played.all(&faults::ClusterChanges::failed) == Moments{{100, 1}, {300, 3}});
  CHECK(played.all(&faults::ClusterChanges::joined) == Moments{{200, 1}, {1000, 3}});
  CHECK_THAT(notes_of(scenario),
             ContainsSubstring("taken to be of 4 in all") && ContainsSubstring("ends after 16.7 min"));
  CHECK(seconds(run_of(scenario).time[Phase::waiting]) == 800);
  const faults::FailureRates rates = rates_of(scenario.job).value();
  CHECK(rates.node_mtbf.value == (4000 - 800) / 2.0);
  CHECK(rates.mean_repair.value == 400);
}

TEST_CASE("Node names are numbered from 1 if the highest equals the number of nodes", "[replay]") {
  CHECK(play(replaying("node,start_s,end_s\ngpu01.a7,1,2\nGPU04.a7,3,4\n").job)
            .all(&faults::ClusterChanges::failed) == Moments{{1, 0}, {3, 3}});
}

TEST_CASE("A trace can be cut, repeated and sped up", "[replay]") {
  const auto failures = [](const Sets& sets) {
    return play(replaying(two_outages, sets).job).all(&faults::ClusterChanges::failed);
  };
  CHECK(failures({"failures.window={from: 250s}"}) == Moments{{50, 3}});
  CHECK(failures({"failures.repeat=true", "until.time=2200s"}) ==
        Moments{{100, 1}, {300, 3}, {1100, 1}, {1300, 3}, {2100, 1}});
  CHECK(failures({"failures.rate_scale=2"}) == Moments{{50, 1}, {150, 3}, {550, 1}, {650, 3}});
  CHECK(failures({"failures.rate_scale=0.5"}) == Moments{{200, 1}, {600, 3}});
  CHECK(rates_of(replaying(two_outages, {"failures.rate_scale=2"}).job).value().node_mtbf.value == 800);
}

TEST_CASE("A trace's notice comes before its failures, and does not move them", "[replay]") {
  const Played played = play(replaying(two_outages, {"failures.notice=2min"}).job);
  CHECK(played.all(&faults::ClusterChanges::warned) == Moments{{0, 1}, {180, 3}});
  CHECK(played.all(&faults::ClusterChanges::failed) == Moments{{100, 1}, {300, 3}});
}

TEST_CASE("New spot instances fill vacated places, and places not yet filled are down", "[replay]") {
  const std::string log =
      "0,add,a\n0,add,b\n1000,add,c\n2000,add,d\n5000,remove,a\n5000,remove,b\n7000,add,e\n";
  const planner::JobSpec spec = replaying(log).job;
  faults::FaultInjector injector(spec, spec.workload.cluster, 0);
  CHECK(injector.nodes_up() == 2);
  CHECK(injector.most_nodes_ever() == 4);
  for (const int up : {3, 4, 2, 3}) {
    injector.pop();
    CHECK(injector.nodes_up() == up);
  }
  CHECK(injector.next_time() == never);
  CHECK(injector.most_nodes_ever() == 3);
  // Each repeat adds the trace's two failures, and none where the trace wraps around.
  CHECK(play(replaying(log, {"failures.repeat=true", "until.time=70s"}).job)
            .count(&faults::ClusterChanges::failed) == 20);
}

TEST_CASE("With a trace of counts, every run matches the counts but fails different nodes", "[replay]") {
  const planner::JobSpec spec =
      replaying("time_s,count\n0,7\n10,8\n30,6\n20,2\n20,3\n40,1\n", {"cluster.nodes=8"}).job;
  std::set<Moments> victims;
  for (int run = 0; run < 5; ++run) {
    faults::FaultInjector injector(spec, spec.workload.cluster, run);
    for (const int up : {7, 8, 3, 6, 1}) {
      CHECK(injector.nodes_up() == up);
      injector.pop();
    }
    victims.insert(play(spec, run).all(&faults::ClusterChanges::failed));
  }
  CHECK(victims.size() == 5);
}

TEST_CASE("On a cluster of any size, each node fails as often as in the trace", "[replay]") {
  const auto file = shared_data("traces/infinitehbd/fault_trace.json");
  if (!file) return;
  const auto [nodes, how] = GENERATE(table<int, std::string>(
      {{40, "replays 40 of its 400 nodes"}, {400, "take places"}, {1000, "laid 2.5 times over"}}));
  const scenario::Scenario scenario =
      plain({"layout.dp=1", "cluster.nodes=" + std::to_string(nodes), "until.time=349d",
             "failures={trace: " + *file + ", trace_nodes: 400}"});
  CHECK_THAT(notes_of(scenario), ContainsSubstring(how));
  const int runs = 8000 / nodes;
  double failures = 0;
  double stops = 0;
  double time_up = 0;
  for (int run = 0; run < runs; ++run) {
    const Played played = play(scenario.job, run);
    std::vector<Time> times;
    for (const auto& [at, node] : played.all(&faults::ClusterChanges::failed)) times.push_back(to_time({at}));
    failures += static_cast<double>(times.size());
    stops += static_cast<double>(faults::bursts_of(times).size());
    time_up += played.node_seconds_up;
  }
  CHECK(failures / runs == Approx(582.0 * nodes / 400).epsilon(nodes == 400 ? 0 : 0.04));
  CHECK(rates_of(scenario.job).value().node_mtbf.value == Approx(time_up / stops).epsilon(0.04));
}

TEST_CASE("The resolved scenario of a replay runs again from anywhere", "[replay]") {
  const Scratch scratch;
  const Reply first =
      elsim({"run", source_file("scenarios/incident_log.yaml"), "--json", "--no-files", "--set",
             "until.time=2d", "--set", "policies=[{like: vanilla, on_failure: wait}]", "--set",
             "failures.bursts={node_mtbf: 20d, size: 2, repair: {distribution: exponential, mean: 1h}}"});
  const std::string again = scratch.write("again.json", nlohmann::json::parse(first.out)["scenario"].dump());
  CHECK(elsim({"run", again, "--json", "--no-files"}).out == first.out);
}

TEST_CASE("A job that waits for a repair beyond the end of the window and the run is not stalled",
          "[replay]") {
  const Sets cut{"failures.window={to: 500s}", "until.time=500s"};
  const job::Outcome run = run_of(replaying(two_outages, cut));
  CHECK_FALSE(run.stalled);
  CHECK(seconds(run.time[Phase::waiting]) == exactly(100 + 200));
  CHECK(run_of(replaying(two_outages, cut + Sets{"until.time=501s"})).stalled);
}

TEST_CASE("A log of the cluster's own nodes makes the scenario deterministic", "[replay]") {
  CHECK_FALSE(replaying(two_outages).job.is_random());
  CHECK(replaying(two_outages, {"failures.trace_nodes=8"}).job.is_random());
  CHECK(replaying("node,start_s,end_s\nant,100,200\n").job.is_random());
}

TEST_CASE("Invalid failure settings are refused", "[replay]") {
  const auto [set, message] = GENERATE(table<std::string, std::string>({
      {"failures.trace=nowhere.csv", "there is no file nowhere.csv"},
      {"failures.trace_nodes=1", "log.csv names 2 nodes"},
      {"failures.repair=1h", "has repair times of its own"},
      {"failures.window={from: 1d}", "log.csv has ended by then"},
      {"failures.window={from: 2min, to: 1min}", "failures.window.to: must be after"},
      {"failures.window={from: 2026-03-01}", "log.csv has no dates"},
      {"failures={node_mtbf: 1h, repeat: true}", "failures.repeat: goes only with trace"},
      {"failures.racks={node_mtbf: 1h}", "the cluster is one rack"},
      {"failures.bursts={node_mtbf: 1h}", "failures.bursts.size: missing"},
      {"failures={node_mtbf: 1h, repair: {distribution: lognormal, mean: 1h, median: 2h}}",
       "cannot be above the mean"},
      {"events=[{at: 1s, fail_rack: 1}]", "there is no rack 1"},
      {"events=[{at: 1s, slow: [1], speed: 0}]", "speed: expected a number from 0.001 to 1"},
      {"events=[{at: 1s, fail: [1], notice: 1s}]", "notice: goes only with preempt"},
  }));
  CHECK_THROWS_WITH(replaying(two_outages, {set}), ContainsSubstring(message));
}

TEST_CASE("In the rack example, one copy survives a rack only if it is kept in another", "[replay]") {
  const Study study =
      run_study(scenario_from(read_file(source_file("scenarios/rack_failure.yaml")), {"until.time=4h"}),
                Fidelity::jump);
  std::map<std::string, std::int64_t> from_copies;
  for (const PolicyResult& policy : study.policies)
    from_copies[policy.name] = recoveries(policy.runs.at(0), state::Source::replica);
  CHECK(from_copies ==
        decltype(from_copies){{"checkpoint", 0}, {"vanilla", 0}, {"double", 1}, {"vanilla-rack", 1}});
}

TEST_CASE("The spot example has the rates that are fitted to the AWS trace", "[replay]") {
  const faults::FailureRates stated =
      rates_of(scenario_from(read_file(source_file("scenarios/spot_32gpu.yaml"))).job).value();
  const auto file = shared_data("traces/bamboo/p3-trace.csv");
  if (!file) return;
  const nlohmann::json fit =
      nlohmann::json::parse(elsim({"trace", *file, "--json", "--no-files"}).out)["fitted"];
  const faults::FailureRates fitted =
      rates_of(plain({"cluster.nodes=32", "layout.dp=1", "failures=" + fit.dump()}).job).value();
  CHECK(stated.node_mtbf.value == exactly(fitted.node_mtbf.value));
  CHECK(stated.mean_repair.value == exactly(fitted.mean_repair.value));
}

}  // namespace elsim::test
