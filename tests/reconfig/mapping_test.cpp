// Tests a given mapping of GPUs, moving the weights alone, each rank's bytes, and the timelines of changes.

#include "study/support.hpp"

namespace elsim::test {
namespace {

const Sets from_peers{"--set", "policies.p.redundancy=peers"};

/// Returns the names and the lengths in seconds of the slices on one track of a trace.
std::vector<std::pair<std::string, double>> slices_of(const std::string& trace, const std::string& track) {
  std::vector<std::pair<std::string, double>> slices;
  const Json document = Json::parse(trace);
  for (const Json& event : document.at("traceEvents")) {
    if (event["ph"] == "X" && event["cat"] == track)
      slices.emplace_back(event["name"], std::round(event["dur"].get<double>() / 1e3) / 1e3);
  }
  return slices;
}

}  // namespace

TEST_CASE("A mapping that swaps two stages moves both, and each rank's bytes say so", "[reconfig]") {
  const StudyFolder folder("");
  CHECK(folder.json("reconfig", from_peers + Sets{"--mapping", "0,1,2,3"})["bytes"] == 0);
  const Json change = folder.json("reconfig", from_peers + Sets{"--mapping", "0,3,2,1"});
  CHECK(change["bytes"] == 28e9);
  CHECK(change["transfer_s"].get<double>() == exactly(14.0 / 50));
  for (const Json& rank : change["ranks"]) {
    const double bytes = rank["rank"].get<int>() % 2 == 1 ? 14e9 : 0;
    for (const char* key : {"sent_bytes", "received_bytes", "largest_send_bytes"}) CHECK(rank[key] == bytes);
  }
  CHECK(change["ranks"][3]["new_rank"] == 1);
}

TEST_CASE("A mapping inside a node moves no byte between nodes", "[reconfig]") {
  const Json change = StudyFolder("").json(
      "reconfig", from_peers + Sets{"--set", "cluster.nodes=1", "--set", "cluster.gpus_per_node=4", "--set",
                                    "layout={tp: 2, pp: 2}", "--mapping", "1,0,2,3"});
  CHECK(change["bytes"] == 0);
  CHECK(change["bytes_within_nodes"]["gpu"] == 28e9);
}

TEST_CASE("--state weights moves two bytes of each parameter", "[reconfig]") {
  const StudyFolder folder("");
  const Json change =
      folder.json("reconfig", from_peers + Sets{"--leave", "3", "--add", "1", "--state", "weights"});
  CHECK(change["bytes"] == 2e9);
  CHECK(change["ranks"][3]["sent_bytes"] == 2e9);
  CHECK(change["ranks"][4]["received_bytes"] == 2e9);
}

TEST_CASE("A bad mapping is refused with its fault", "[reconfig]") {
  const auto [words, fault] = GENERATE(
      table<Sets, std::string>({{{"--mapping", "0,1,1,3"}, "1 is given twice"},
                                {{"--mapping", "0,1,2"}, "names 3 GPUs"},
                                {{"--mapping", "0,1,2,4"}, "'4'"},
                                {{"--mapping", "0,1,2,3", "--lost", "3", "--add", "1"}, "GPU 3 is on node 3"},
                                {{"--state", "moments"}, "moments"}}));
  const Reply reply = StudyFolder("").call("reconfig", "", words);
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, ContainsSubstring(fault));
}

TEST_CASE("The traces of a run and of a change show the same phases, until the copy is back", "[reconfig]") {
  const StudyFolder folder("events: [{at: 100s, fail: [1]}]\n");
  const Sets sets{"--set", "policies.p.redundancy=vanilla",      "--set",     "cluster.spares=1",
                  "--set", "recovery={detect: 5s, regroup: 7s}", "--timeline"};
  const Json run = folder.json("run", sets + Sets{folder / "run.json"});
  folder.json("reconfig", sets + Sets{folder / "change.json", "--lost", "1", "--mapping", "0,4,2,3"});
  using Slices = std::vector<std::pair<std::string, double>>;
  const Slices phases{{"detect", 5}, {"regroup", 7}, {"transfer", 0.28}};
  CHECK(slices_of(folder.read("change.json"), "job") == phases);
  const Slices job = slices_of(folder.read("run.json"), "job");
  CHECK(Slices(job.begin() + 1, job.end() - 1) == phases);
  CHECK(slices_of(folder.read("run.json"), "protection") == Slices{{"unprotected", 0.28}});
  CHECK(run["policies"][0]["reconfigurations"][0]["protected_at_s"].get<double>() == exactly(112.56));
}

TEST_CASE("The chosen layout has the highest score of those that were weighed", "[reconfig]") {
  const StudyFolder folder("events: [{at: 1s, fail: [9]}]\nfailures: {node_mtbf: 100d, repair: 10min}\n");
  Sets words;
  for (const char* set :
       {"model.layers=6", "cluster.nodes=10", "layout={pp: 2, dp: 5}", "training.global_batch=600",
        "cluster.gpu.memory=50GB", "cluster.inter_node.bandwidth=0.05GB/s",
        "policies.p={name: p, redundancy: peers, on_failure: replan}"})
    words.insert(words.end(), {"--set", set});
  const Json change = folder.json("run", words)["policies"][0]["reconfigurations"][0];
  const Json& considered = change["considered"];
  REQUIRE(considered.size() > 1);
  const Json best = std::ranges::max(considered.get<std::vector<Json>>(), {},
                                     [](const Json& each) { return each["score"].get<double>(); });
  CHECK(best["chosen"] == true);
  CHECK(best["layout"] == change["to"]);
  CHECK(best["move_s"] == 0);
}

}  // namespace elsim::test
