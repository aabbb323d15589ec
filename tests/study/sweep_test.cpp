#include <fmt/format.h>

#include "study/support.hpp"

namespace elsim::test {
namespace {

const Sets small_grid =
    three_policies +
    Sets{"--vary", "failures.node_mtbf=1h,4h", "--vary", "cluster.spares=0..2", "--runs", "5"};

}  // namespace

TEST_CASE("Each point of a sweep equals a separate run of its scenario, whatever was cached before",
          "[sweep]") {
  const StudyFolder folder;
  const Json sweep = folder.json(
      "sweep", three_policies + Sets{"--vary", "failures.node_mtbf=1h,4h", "--vary", "cluster.spares=0,1",
                                     "--vary", "cluster.storage.read=1GB/s,4GB/s", "--vary",
                                     "cluster.inter_node.bandwidth=1GB/s,50GB/s", "--vary",
                                     "policies.*.on_failure=wait,replan", "--runs", "3", "--jobs", "1"});
  REQUIRE(sweep["points"].size() == 32);
  for (const Json& point : sweep["points"]) {
    Sets sets = three_policies + Sets{"--runs", "3"};
    for (const auto& [key, value] : point["values"].items())
      sets = sets + Sets{"--set", key + "=" + value.get<std::string>()};
    Json alone = folder.json("run", sets)["policies"];
    for (Json& policy : alone) policy.erase("reconfigurations");
    CHECK(point["policies"] == alone);
  }
}

TEST_CASE("runs.csv has a row for each point, policy and run, also where a policy does not fit", "[sweep]") {
  const StudyFolder folder;
  REQUIRE(
      folder
          .call("sweep", "out", three_policies + Sets{"--vary", "cluster.gpu.memory=21GB,1TB", "--runs", "2"})
          .status == 0);
  const std::vector<std::string> lines = split_at(folder.read("out/runs.csv"), '\n');
  REQUIRE(lines.size() == 1 + 2 * 3 * 2);
  CHECK_THAT(lines[0], StartsWith("cluster.gpu.memory,policy,run,") && ContainsSubstring(",goodput,") &&
                           ContainsSubstring(",time_s.useful,"));
  CHECK_THAT(lines[6], StartsWith("21GB,double,1,true,false,false,,"));
  CHECK_THAT(lines[12], StartsWith("1TB,double,1,false,false,false,3600,"));
  for (const std::string& line : lines)
    CHECK(std::ranges::count(line, ',') == std::ranges::count(lines[0], ','));
  CHECK_THAT(folder.read("out/plots/sweep-goodput.svg"),
             ContainsSubstring("goodput (%)") && ContainsSubstring("21GB"));
}

TEST_CASE("Two keys give heat maps and a map of winners, in the same bytes whatever the number of jobs",
          "[sweep]") {
  const StudyFolder folder;
  CHECK_THAT(folder.call("sweep", "one", small_grid + Sets{"--jobs", "1"}).err,
             !ContainsSubstring("gnuplot"));
  folder.call("sweep", "five", small_grid + Sets{"--jobs", "5"});
  CHECK(folder.files("one") == folder.files("five"));
  CHECK_THAT(folder.read("one/plots/sweep-winner.svg"), ContainsSubstring("MTBF of a node (hours)"));
  CHECK_THAT(folder.read("one/plots/sweep-paid_goodput-2.svg"), ContainsSubstring("of double"));
}

TEST_CASE("Flags replace, pin and add to the keys of a sweep block, which other commands ignore", "[sweep]") {
  const StudyFolder folder("sweep:\n  cluster.spares: [0, 1]\n  recovery: {detect: [1s, 2s, 3s]}\n");
  const auto grid = [&](const Sets& flags) { return folder.json("sweep", flags)["sweep"]; };
  CHECK(grid({}) == Json::parse(R"({"cluster.spares": ["0", "1"], "recovery.detect": ["1s", "2s", "3s"]})"));
  CHECK(grid({"--vary", "recovery.detect=9s", "--set", "cluster.spares=2", "--vary",
              "until={steps: 1},{time: 1h}"}) ==
        Json::parse(R"({"recovery.detect": ["9s"], "until": ["{steps: 1}", "{time: 1h}"]})"));
  CHECK(folder.json("run", {})["policies"][0]["steps"] == 240);
}

TEST_CASE("--set pins a part of what is varied", "[sweep]") {
  const StudyFolder folder;
  const Json scenario =
      folder.json("sweep", three_policies + Sets{"--vary", "failures={node_mtbf: 10h}", "--set",
                                                 "failures.repair=20h", "--vary", "policies.*.grow=never",
                                                 "--set", "policies.double.grow=always"})["scenario"];
  CHECK(scenario["failures"]["repair"] == "20h");
  CHECK(scenario["policies"][1]["grow"] == "never");
  CHECK(scenario["policies"][2]["grow"] == "always");
}

TEST_CASE("Layouts are ranked by their tokens, since each has its own reference step", "[sweep]") {
  // The steps take 24 s and 15 s for two sequences of 1,000 tokens, and both layouts have a goodput of 1.
  const StudyFolder folder("");
  CHECK_THAT(folder.json("sweep", {"--vary", "layout={pp: 1, dp: 1},{pp: 4}"})["verdict"],
             ContainsSubstring("the most tokens a second is 133, of p at layout={pp: 4}"));
}

TEST_CASE("A run that never finishes is left out of the plotted curve", "[sweep]") {
  const StudyFolder folder("events: [{at: 1min, fail: 1}]\n");
  folder.call("sweep", "out", {"--vary", "cluster.spares=0,1", "--set", "until={steps: 100}"});
  CHECK_THAT(folder.read("out/plots/sweep-goodput.tsv"),
             ContainsSubstring("\n1\t") && !ContainsSubstring("\n0\t"));
}

TEST_CASE("A sweep that would spread one log over clusters of several sizes says so", "[sweep]") {
  const StudyFolder folder("failures: {trace: log.csv}\n");
  folder.write("log.csv", "node,start,end\nn1,1min,1h\n");
  const Sets spares{"--vary", "cluster.spares=0,4"};
  CHECK_THAT(folder.call("sweep", "", spares).err, ContainsSubstring("larger points see rarer failures"));
  CHECK_THAT(folder.call("sweep", "", spares + Sets{"--set", "failures.trace_nodes=4"}).err,
             !ContainsSubstring("rarer"));
}

TEST_CASE("A key that every policy overrides gets a warning", "[sweep]") {
  const StudyFolder folder;
  CHECK_THAT(
      folder.call("sweep", "", {"--set", "policies.p.recovery.detect=5s", "--vary", "recovery.detect=1s,2s"})
          .err,
      ContainsSubstring("recovery.detect makes no difference"));
}

TEST_CASE("A bad sweep is refused before anything is written", "[sweep]") {
  const StudyFolder folder;
  const std::vector<std::pair<Sets, std::string>> cases{
      {{}, "nothing to vary"},
      {{"--vary", "seed"}, "expected KEY=a,b,c"},
      {{"--vary", "seed="}, "no values"},
      {{"--vary", "seed=1,1"}, "twice"},
      {{"--vary", "seed=1", "--vary", "seed=2"}, "varied twice"},
      {{"--vary", "seed=1", "--seed", "2"}, "also varied"},
      {{"--vary", "seed=[1"}, "not valid YAML"},
      {{"--vary", "cluster.spare=1,2"}, "did you mean 'spares'?"},
      {{"--vary", "failures.repair=1h,2"}, "(at failures.repair=2)"},
      {{"--vary", "seed=1..200", "--vary", "runs=1..200"}, "more than 10000 points"},
      {{"--set", "sweep=3"}, "expected keys with their values"},
      {{"--vary", "seed=1", "--show", "godput"}, "did you mean 'goodput'?"},
      {{"--vary", "seed=1", "--shard", "2/2"}, "I from 0 to N - 1"},
      {{"--vary", "seed=1", "--jobs", "0"}, "--jobs"},
      {{"--vary", "seed=1", "--tolerance", "5"}, "such as 0.1%"},
      {{"--vary", "seed=1", "--plot-format", "gif"}, "svg, png or pdf"}};
  for (const auto& [flags, message] : cases) {
    check_refused(folder.call("sweep", "out", flags), message);
    CHECK_FALSE(std::filesystem::exists(folder / "out"));
  }
}

TEST_CASE("Merged shards are the whole sweep, byte for byte", "[sweep]") {
  const StudyFolder folder;
  using Split = std::pair<int, Sets>;
  const auto [count, more] = GENERATE(Split{4, {}}, Split{8, {"--tolerance", "5%"}});
  const Sets flags = small_grid + more + Sets{"--show", "goodput"};
  const Reply whole = folder.call("sweep", "whole", flags);
  Sets merge{"merge", "--out", folder / "merged"};
  std::size_t rows = 0;
  for (int shard = count - 1; shard >= 0; --shard) {
    const std::string name = std::to_string(shard);
    REQUIRE(folder.call("sweep", name, flags + Sets{"--shard", fmt::format("{}/{}", shard, count)}).status ==
            0);
    rows += split_at(folder.read(name + "/runs.csv"), '\n').size() - 1;
    merge.push_back(folder / name);
  }
  CHECK(rows == split_at(folder.read("whole/runs.csv"), '\n').size() - 1);
  CHECK(elsim(merge).out == whole.out);
  CHECK(folder.files("merged") == folder.files("whole"));
}

TEST_CASE("merge names the shards that are missing, duplicated or from another sweep", "[sweep]") {
  const StudyFolder folder;
  const auto shard = [&](const std::string& out, const std::string& number, const Sets& more = {}) {
    folder.call("sweep", out, small_grid + more + Sets{"--shard", number});
    return folder / out;
  };
  const auto merge = [](const Sets& folders) { return elsim(Sets{"merge", "--no-files"} + folders); };
  const std::string first = shard("a", "0/7");
  check_refused(merge({first, shard("b", "2/7")}), "of 7 shards, shards 1, 3-6 are missing");
  check_refused(merge({first, shard("c", "0/7")}),
                "shard 0 is doubled, in " + first + " and " + folder / "c");
  check_refused(merge({first, shard("d", "1/2")}), "one of 7 shards");
  check_refused(merge({first, shard("e", "1/7", {"--seed", "2"})}), "different sweeps");
  check_refused(merge({first, folder / "none"}), "has no journal.jsonl");
  check_refused(merge({}), "takes the folders");
  check_refused(folder.call("sweep", "a", small_grid + Sets{"--shard", "1/7"}), "holds a finished shard 0/7");
}

TEST_CASE("The shipped studies run", "[sweep]") {
  const std::map<std::string, Sets> corners{
      {"vanilla_or_double",
       {"--runs", "1", "--vary", "cluster.inter_node.bandwidth=400Gbps", "--set", "until.time=6h"}},
      {"send_interval", {"--runs", "1", "--set", "until.time=3h"}},
      {"spares", {"--runs", "1"}},
      {"gradient_interval",
       {"--runs", "1", "--vary", "policies.*.redundancy.send_every=64,2048", "--set", "until.time=2h"}},
      {"redundancy_or_tiers", {"--runs", "1", "--vary", "cluster.nodes=16", "--set", "until.time=1d"}},
      {"reconfiguration_cost", {"--vary", "cluster.nodes=6", "--vary", "model=llama-2-7b"}}};
  for (const auto& entry : std::filesystem::directory_iterator(source_file("scenarios/studies"))) {
    const Reply reply = elsim(Sets{"sweep", entry.path(), "--no-files"} + corners.at(entry.path().stem()));
    CHECK_THAT(reply.out, ContainsSubstring("Verdict: of ") && !ContainsSubstring("infeasible") &&
                              !ContainsSubstring("stalled"));
  }
}

TEST_CASE("Keys that go with another change together with it", "[sweep]") {
  const StudyFolder folder("");
  const Sets words{"--vary",  "cluster.nodes=4,8,12", "--with", "training.global_batch=2,4,4", "--vary",
                   "seed=1,2"};
  const Json sweep = folder.json("sweep", words);
  REQUIRE(sweep["points"].size() == 6);
  CHECK(sweep["points"][2]["values"] ==
        Json{{"cluster.nodes", "8"}, {"training.global_batch", "4"}, {"seed", "1"}});
  const StudyFolder block(
      "sweep: {training.global_batch: [2, 4, 4], cluster.nodes: [4, 8, 12], seed: [1, 2], with: "
      "{training.global_batch: cluster.nodes}}\n");
  CHECK(block.json("sweep", {})["points"] == sweep["points"]);
  CHECK_THAT(folder.call("sweep", "", {"--vary", "cluster.nodes=4,8", "--with", "seed=1"}).err,
             ContainsSubstring("seed has 1 values, and cluster.nodes, which it goes with, has 2"));
  CHECK_THAT(folder.call("sweep", "", {"--with", "seed=1", "--vary", "cluster.nodes=4"}).err,
             ContainsSubstring("comes after"));
}

}  // namespace elsim::test
