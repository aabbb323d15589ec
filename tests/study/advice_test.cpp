#include <cmath>

#include "study/support.hpp"

namespace elsim::test {

TEST_CASE("Where no copy fits, the advice is Young's checkpoint interval", "[advise]") {
  // Young's interval, sqrt(2 w M), is 20 min for a write time w of 60 s and an MTBF M of 200 min. At 5 min
  // and at 1 h, goodput is over 5% lower.
  const StudyFolder folder("failures: {node_mtbf: 800min, repair: 0s}\n");
  const Json advice = folder.json(
      "advise",
      {"--set", "cluster.host.memory=1GB", "--set", "until.time=2d", "--set", "recovery.restart=0s", "--set",
       "policies.p.checkpoint={every: never, mode: blocking, write_time: 60s, read_time: 0s}"});
  const Json& near = advice["within_1_percent"]["checkpoint.every"];
  CHECK(std::ranges::count(near, "20min") == 1);
  CHECK(std::ranges::count(near, "5min") == 0);
  CHECK(std::ranges::count(near, "1h") == 0);
  CHECK(advice["setting"]["cluster.spares"] == 0);
  CHECK(advice["policy"]["checkpoint"]["write_time"] == "60s");
  CHECK(advice["policies"][0]["goodput"] ==
        Approx(1200 / (12000 * (std::exp(1260.0 / 12000) - 1))).margin(0.01));
  CHECK(advice["sensitivity"][0]["key"] == "failures.node_mtbf");
}

TEST_CASE("The advice can be pasted into a scenario, and gives the stated gain on other seeds", "[advise]") {
  const StudyFolder folder;
  const Sets sets = tight_memory + Sets{"--set", "recovery.restart=10min", "--set", "until.time=6h"};
  const Reply reply = folder.call("advise", "out", sets + Sets{"--runs", "8", "--spares", "0"});
  CHECK_THAT(reply.err, !ContainsSubstring("warning"));
  const Json advice = Json::parse(folder.read("out/summary.json"));
  CHECK_THAT(reply.out, EndsWith(advice["yaml"]) && ContainsSubstring("confirmed on fresh seeds"));
  CHECK(advice["setting"]["redundancy.kind"] != "none");
  CHECK_THAT(folder.read("out/candidates.csv"), !ContainsSubstring("weights") && !ContainsSubstring("drop"));

  std::string pasted = plain_yaml;
  pasted.replace(
      pasted.find("policies:"), std::string::npos,
      advice["yaml"].get<std::string>() + "  - checkpoint\nfailures: {node_mtbf: 2h, repair: 5min}\n");
  const Json run = Json::parse(elsim(Sets{"run", folder.write("pasted.yaml", pasted), "--json", "--no-files",
                                          "--seed", "77", "--runs", "60"} +
                                     sets)
                                   .out);
  CHECK(run["winner"] == "advised");
  CHECK(-run["differences"][0]["goodput"].get<double>() == Approx(advice["gain"].get<double>()).margin(0.06));

  // The confirmation uses other failure histories than those that chose the winner.
  const Json searched =
      Json::parse(elsim({"run", folder / "out/advised.yaml", "--json", "--no-files", "--runs", "16"}).out);
  CHECK(searched["scenario"]["policies"][0] == advice["policy"]);
  CHECK(searched["policies"][0]["failures"] != advice["policies"][0]["failures"]);
}

TEST_CASE("A spare is advised against a ruinous failure that the first runs may not meet", "[advise]") {
  // One run in ten loses a node, and then waits for years unless it has a spare.
  const StudyFolder folder("failures: {node_mtbf: 40h, repair: 3653d}\n");
  const std::string seed = GENERATE("1", "2", "3", "4");
  const Json advice = folder.json("advise", tight_memory + Sets{"--set", "until={steps: 240}", "--runs", "30",
                                                                "--spares", "0,1,2,3", "--seed", seed});
  CHECK(advice["setting"]["cluster.spares"] >= 1);
}

TEST_CASE("A spare is advised when it earns its price, and lossy settings only on request", "[advise]") {
  // Without a spare, the job waits for the whole repair.
  const StudyFolder folder("");
  const auto advise = [&](const std::string& repair, const Sets& more) {
    return folder.call("advise", "out",
                       more + tight_memory +
                           Sets{"--json", "--set", "events=[{at: 10min, fail: 1, repair: " + repair + "}]"});
  };
  const Json slow = Json::parse(advise("30min", {}).out);
  CHECK(slow["setting"]["cluster.spares"] == 1);
  CHECK_THAT(slow["yaml"], ContainsSubstring("spares: 1"));
  CHECK(slow["confirmed"] == false);
  CHECK(slow["policies"][1]["spares"] == 1);  // plain checkpointing gets its own best count
  CHECK(Json::parse(advise("5min", {"--lossy"}).out)["setting"]["cluster.spares"] == 0);
  CHECK_THAT(folder.read("out/candidates.csv"), ContainsSubstring("weights"));
}

TEST_CASE("Advice on one replayed log claims no confirmation, and keeps the log's rate", "[advise]") {
  const StudyFolder folder("failures: {trace: log.csv, window: {to: 1h}}\n");
  folder.write("log.csv", "node,start,end\nn1,10min,11min\n");
  const Json advice = Json::parse(
      folder.call("advise", "out", tight_memory + Sets{"--json", "--runs", "3", "--spares", "0,2"}).out);
  CHECK(advice["confirmed"] == false);
  CHECK(advice["runs"] == 1);
  CHECK(advice["within_1_percent"]["cluster.spares"] == Json{0});
  CHECK_THAT(folder.read("out/advised.yaml"), ContainsSubstring("trace_nodes: 4"));
}

TEST_CASE("Advice varies a log-normal repair as a whole, and warns of a policy's own recovery times",
          "[advise]") {
  const StudyFolder folder(
      "failures: {node_mtbf: 2h, repair: {distribution: lognormal, mean: 6min, median: 4min}}\n");
  const Reply reply = folder.call("advise", "",
                                  tight_memory + Sets{"--json", "--runs", "2", "--spares", "0", "--set",
                                                      "policies.p.recovery.detect=9min"});
  CHECK_THAT(reply.out, ContainsSubstring("failures.repair.mean"));
  CHECK_THAT(reply.err, ContainsSubstring("policy p has recovery settings of its own"));
}

TEST_CASE("A redundancy that costs more than plain checkpointing loses gets only the first runs",
          "[advise]") {
  // Redundant forward passes add a third to the work, and failures cost almost nothing.
  const StudyFolder folder("failures: {node_mtbf: 100h, repair: 1s}\n");
  folder.call("advise", "out", {"--runs", "20", "--spares", "0", "--set", "training.global_batch=16"});
  const std::vector<std::string> rows = split_at(folder.read("out/candidates.csv"), '\n');
  const std::vector<std::string> header = split_at(rows.front(), ',');
  const auto row =
      std::ranges::find_if(rows, [](const std::string& each) { return each.starts_with("compute,"); });
  REQUIRE(row != rows.end());
  CHECK(split_at(*row, ',').at(std::ranges::find(header, "runs") - header.begin()) == "2");
}

TEST_CASE("There is no advice for a job that cannot run", "[advise]") {
  const StudyFolder folder;
  check_refused(folder.call("advise", "", {"--set", "cluster.gpu.memory=1GB"}), "nothing to advise");
  check_refused(folder.call("advise", "", {"--spares", "few"}), "--spares few");
  check_refused(folder.call("advise", "", {"--spares", "1048577"}), "from 0 to 1048576");
}

}  // namespace elsim::test
