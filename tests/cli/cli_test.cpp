#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <utility>

#include <nlohmann/json.hpp>

#include "analysis/output/results_folder.hpp"
#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

using Json = nlohmann::json;

TEST_CASE("Bad input exits with 2 and one line on stderr", "[cli]") {
  const Scratch scratch;
  const std::string file = scratch.write("plain.yaml", plain_yaml);
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"rnu", file}, "did you mean 'run'?"},
      {{"run"}, "takes one scenario file"},
      {{"run", file + "x"}, "No such file"},
      {{"run", file, "--exakt"}, "did you mean '--exact'?"},
      {{"run", file, "--runs", "0"}, "--runs 0: runs: expected a whole number"},
      {{"run", file, "--seed"}, "--seed"},
      {{"run", file, "--out", file + "/results"}, "cannot hold the results"},
      {{"step", file, "--policy", "q"}, "no policy 'q'"},
      {{"step", file, "--timeline", file + "/step.json"}, "cannot be written"},
      {{"memory", file, "--rank", "4"}, "--rank: expected a whole number from 0 to 3"},
      {{"memory", "--params", "7e9"}, "--dp: missing"},
      {{"validate", file}, "plain.yaml"},
      {{"list", file}, "unexpected argument"},
      {{"step", file, "--set", "layout={zero: 1, shard_group: 8}"}, "no layout of the given sizes"},
      {{"run", file, "--runs", "20", "--tolerance", "1%", "--max-runs", "5"},
       "--max-runs: expected a whole number from 20"},
  };
  for (const auto& [arguments, message] : cases) {
    const Reply reply = elsim(arguments);
    CHECK_THAT(reply.err, ContainsSubstring(message));
    CHECK(reply.status == 2);
    CHECK(reply.out.empty());
    CHECK(std::ranges::count(reply.err, '\n') == 1);
  }
}

TEST_CASE("--version prints the versions of elsim and of SimGrid", "[cli]") {
  CHECK_THAT(elsim({"--version"}).out, Matches(R"(elsim \d+\.\d+\.\d+ \(SimGrid \d+\.\d+.*\)\n)"));
}

TEST_CASE("A run writes its summary, its events and three plots with their data and scripts", "[cli]") {
  const Scratch scratch;
  const std::string file = scratch.write("plain.yaml", plain_yaml);
  const Reply reply =
      elsim({"run", file, "--json", "--out", scratch / "out", "--set",
             "events=[{at: 100s, fail: 2, repair: 50s}]", "--set", "cluster.price_per_gpu_hour=2.5"});
  REQUIRE(reply.status == 0);
  CHECK(read_file(scratch / "out/summary.json") == reply.out);
  const Json policy = Json::parse(reply.out)["policies"][0];
  CHECK(policy["steps"] == 230);
  CHECK(policy["tokens"] == 230 * 2000);
  CHECK(policy["cost"] == 10.0);
  CHECK(policy["goodput_ci95"].is_null());
  CHECK(policy["reconfigurations"][0]["time_s"]["waiting"] == 50.0);
  CHECK_THAT(
      read_file(scratch / "out/events.csv"),
      ContainsSubstring("p,100.000000,fail,,2,,,\np,100.000000,stop,6,,,,failure\np,150.000000,join,,2,,,\n"
                        "p,150.000000,resume,0,0 1 2 3,scratch,0,"));
  for (const std::string plot : {"progress", "time", "reconfigurations"}) {
    CHECK_THAT(read_file(scratch / ("out/plots/" + plot + ".svg")),
               ContainsSubstring("</svg>") && ContainsSubstring("plain: "));
    CHECK_THAT(read_file(scratch / ("out/plots/" + plot + ".gp")), ContainsSubstring(plot + ".tsv"));
  }
}

TEST_CASE("Running the resolved scenario again gives byte-identical output", "[cli]") {
  const Scratch scratch;
  const std::string layout = GENERATE("layout.schedule=gpipe", "layout=null");
  const Reply first =
      elsim({"run", scratch.write("a.yaml", plain_yaml), "--json", "--no-files", "--runs", "2", "--seed", "7",
             "--set", "failures.node_mtbf=3h", "--set", "policies=[checkpoint, double]", "--set", layout});
  const std::string resolved = scratch.write("b.yaml", Json::parse(first.out)["scenario"].dump());
  CHECK(elsim({"run", resolved, "--json", "--no-files"}).out == first.out);
}

TEST_CASE("Plots are drawn when nothing happens and when no policy fits", "[cli]") {
  const Scratch scratch;
  const std::string memory = GENERATE("1GB", "1TB");
  const Reply reply = elsim({"run", scratch.write("a.yaml", plain_yaml), "--out", scratch / "out", "--set",
                             "cluster.gpu.memory=" + memory});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.err, !ContainsSubstring("warning"));
}

TEST_CASE("Without gnuplot everything else is written, with a message", "[cli]") {
  const Scratch scratch;
  const char* const path = std::getenv("PATH");
  const std::string saved = path != nullptr ? path : "";
  setenv("PATH", "/nonexistent", 1);
  const Reply reply = elsim({"run", scratch.write("a.yaml", plain_yaml), "--out", scratch / "out"});
  setenv("PATH", saved.c_str(), 1);
  CHECK(reply.status == 0);
  CHECK_THAT(reply.err, ContainsSubstring("gnuplot is not installed"));
  CHECK_FALSE(read_file(scratch / "out/plots/time.tsv").empty());
}

TEST_CASE("Policy names are escaped in plots, tables and paths", "[cli]") {
  const Scratch scratch;
  const Reply reply = elsim(
      {"run", scratch.write("a.yaml", plain_yaml), "--out", scratch / "out", "--set",
       R"(policies=[{name: "`touch ran`"}, {name: "it's `touch ran`"}, {name: '=1+1,"x"'}, {name: "<b>@a#"}])"});
  CHECK_THAT(reply.err, !ContainsSubstring("warning"));
  CHECK_FALSE(std::filesystem::exists(scratch / "out/plots/ran"));
  CHECK_THAT(read_file(scratch / "out/plots/progress.svg"),
             ContainsSubstring("it's `touch ran`") && ContainsSubstring("&lt;b>@a#"));
  CHECK_THAT(read_file(scratch / "out/events.csv"),
             ContainsSubstring("\n\"'=1+1,\"\"x\"\"\",0.000000,start"));
  CHECK(output::default_folder("../x") == "results/_._x");
}

TEST_CASE("A lossy policy is never the winner, and equal policies tie", "[cli]") {
  const Scratch scratch;
  const auto winner = [&](const std::string& policies) {
    const Reply reply = elsim({"run", scratch.write("a.yaml", plain_yaml), "--json", "--no-files", "--set",
                               "policies=" + policies, "--set", "events=[{at: 20min, fail: 2, repair: 0s}]"});
    return Json::parse(reply.out)["winner"];
  };
  CHECK(winner("[{like: vanilla, redundancy: {payload: weights}}, checkpoint]") == "checkpoint");
  CHECK(winner("[{name: a}, {name: b}]").is_null());
}

TEST_CASE("step --json has the documented keys, and answers for a layout that does not fit", "[cli]") {
  const Scratch scratch;
  const Reply reply = elsim({"step", scratch.write("a.yaml", plain_yaml), "--json", "--policy", "double",
                             "--set", "policies=[double]", "--set", "cluster.gpu.memory=20GB"});
  const Json step = Json::parse(reply.out);
  CHECK(step["version"] == 1);
  CHECK(step["fits"] == false);
  CHECK(step["params"] == 4'000'000'000);
  CHECK(step["traffic"]["redundancy"]["bytes"] == 32'000'000'000);
  CHECK(step["stages"][0]["send_every"]["next"] == 1);
  CHECK(step["stages"][0]["memory"]["total_bytes"] == 22'000'000'000);
}

TEST_CASE("memory --params gives the four ZeRO stages", "[cli]") {
  const Json zero = Json::parse(
      elsim({"memory", "--params", "7e9", "--dp", "8", "--optimizer-bytes", "8", "--json"}).out)["zero"];
  const std::array expected{84e9, 35e9, 22.75e9, 10.5e9};
  for (std::size_t stage = 0; stage < expected.size(); ++stage)
    CHECK(zero[stage]["total_bytes"] == expected[stage]);
}

TEST_CASE("The module tree sums to the model's parameters and to a stage's activations", "[cli]") {
  const Scratch scratch;
  const std::string recompute = GENERATE("none", "selective", "full");
  const std::string file =
      scratch.write("a.yaml", "{model: deepseek-v3, cluster: h100-64, layout: {tp: 2, ep: 8}}");
  const Json memory = Json::parse(
      elsim({"memory", file, "--json", "--rank", "9", "--set", "layout.recompute=" + recompute}).out);
  CHECK(memory["modules"]["params"] == 671'026'404'352);
  CHECK(memory["modules"]["activations_bytes"] == memory["stages"][0]["memory"]["activations_bytes"]);
  CHECK(memory["modules"]["params_per_gpu"] == memory["rank"]["params"]);
  CHECK(memory["rank"]["node"] == 1);
  CHECK(memory["rank"]["dp"] == 4);
}

TEST_CASE("The timeline has every pass and every redundant send, and no slices that overlap", "[cli]") {
  const Scratch scratch;
  elsim({"step", scratch.write("a.yaml", plain_yaml), "--set", "policies=[double]", "--policy", "double",
         "--timeline", scratch / "step.json"});
  std::map<std::string, int> counts;
  std::map<int, double> ends;
  const Json trace = Json::parse(read_file(scratch / "step.json"));
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    ++counts[event["name"]];
    CHECK(event["ts"] >=
          std::exchange(ends[event["tid"]], event["ts"].get<double>() + event["dur"].get<double>()));
  }
  CHECK(counts["F1"] == 4);
  CHECK(counts["B0"] == 4);
  CHECK(counts["gradients of 2"] == 8);
}

TEST_CASE("list shows every preset", "[cli]") {
  CHECK_THAT(elsim({"list"}).out, ContainsSubstring("gpt-3-175b") && ContainsSubstring("mi300x") &&
                                      ContainsSubstring("gb200-576") && ContainsSubstring("double"));
  CHECK(Json::parse(elsim({"list", "--json"}).out)["gpus"].size() == 14);
}

TEST_CASE("Published runs are predicted within the stated errors", "[cli][accuracy]") {
  const Scratch scratch;
  const Json result = Json::parse(elsim({"validate", "--json", "--out", scratch / "out"}).out);
  const Json& times = result["step_time"];
  const std::vector<std::pair<int, double>> groups{{94, 0.055}, {97, 0.08}, {33, 0.125}};
  for (std::size_t group = 0; group < groups.size(); ++group) {
    CHECK(times["groups"][group]["count"] == groups[group].first);
    CHECK(times["groups"][group]["mean_error"] < groups[group].second);
  }
  CHECK(times["held_out_error"] < 0.1);
  CHECK(times["sources"][1]["source"] == "korthikanti22");
  CHECK(times["sources"][1]["mean_error"] < 0.0365);
  // The sources of these runs do not state the ZeRO stage, and ours is an assumption.
  for (const Json& run : times["said_not_to_fit"])
    CHECK_THAT(run.get<std::string>(), StartsWith("vtrain") || StartsWith("primus-mixtral"));
  CHECK(result["memory"]["count"] == 49);
  CHECK(result["memory"]["mean_error"] < 0.08);
  CHECK(std::abs(result["memory_formulas"]["worst_error"].get<double>()) < 0.02);
  CHECK_THAT(read_file(scratch / "out/plots/step_time.svg"), ContainsSubstring("korthikanti22"));
}

TEST_CASE("validate warns of columns that it ignores, and requires the global batch", "[cli]") {
  const Scratch scratch;
  const auto validate = [&](const std::string& columns, const std::string& cells) {
    return elsim(
        {"validate", "--no-files",
         scratch.write("runs.csv",
                       "id,source,gpu,gpus,gpus_per_node,nic_gbps_per_node,layers,hidden,heads,vocab,"
                       "step_s,seq," +
                           columns + "\na,us,mi355x,8,8,400,2,512,8,1000,1,1024," + cells)});
  };
  const Reply doubtful = validate("global_batch,dp,chunks", "8,4,2");
  CHECK(doubtful.status == 0);
  CHECK_THAT(doubtful.err, ContainsSubstring("these columns are not read: chunks") &&
                               ContainsSubstring("runs.csv:2: the layout uses 4 of the cluster's 8 GPUs") &&
                               ContainsSubstring("cdna3"));
  CHECK_THAT(validate("gbs,dp", "8,8").err, ContainsSubstring("runs.csv:2: global_batch: missing"));
}

}  // namespace elsim::test
