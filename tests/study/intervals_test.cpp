#include <cmath>

#include "analysis/study/statistics.hpp"
#include "study/support.hpp"

namespace elsim::test {

TEST_CASE("The margin follows Student's t, and quantiles are interpolated", "[study]") {
  const std::vector<double> sample{4, 1, 3, 2, 5};
  CHECK(study::mean_of(sample).value == 3);
  CHECK(study::mean_of(sample).margin.value() ==
        Approx(2.7764 * std::sqrt(2.5 / 5)).epsilon(1e-4));  // 2.7764 is from a table of Student's t
  CHECK(study::quantile_of(sample, 0.5) == 3);
  CHECK(study::quantile_of(sample, 0.95) == exactly(4.8));
  CHECK(study::mean_of(std::vector(7, 0.1)).margin == 0);
}

TEST_CASE("95% intervals cover the known finish time about 95% of the time", "[study]") {
  // With a mean time M between failures, work of length t that starts over after each failure takes M
  // (e^(t/M) - 1) on average. There are no checkpoints, so t is the whole job: 40 steps of 15 s.
  const double mtbf = 3200.0 / 4;
  const double expected = mtbf * (std::exp(600 / mtbf) - 1);
  const StudyFolder folder("failures: {node_mtbf: 3200s, repair: 0s}\n");
  const Json sweep =
      folder.json("sweep", {"--vary", "seed=1..400", "--runs", "50", "--set", "until={steps: 40}"});
  for (const auto& [key, truth] : {std::pair("elapsed_s_ci95", expected), {"goodput_ci95", 600 / expected}}) {
    int covering = 0;
    for (const Json& point : sweep["points"]) {
      const Json& interval = point["policies"][0][key];
      if (interval[0] <= truth && truth <= interval[1]) ++covering;
    }
    // Expect 380 of 400, within three standard deviations of 4.4. The times are skewed, which lowers the
    // coverage a little.
    CHECK(covering >= 366);
    CHECK(covering <= 393);
  }
}

TEST_CASE("Intervals of goodput cover the closed form of checkpointing about 95% of the time", "[study]") {
  // The expected goodput is t / (M (e^((t + w)/M) - 1)), with t = 300 s of work, w = 30 s to write and an
  // MTBF M of 1800 s.
  const double expected = 300 / (1800 * (std::exp(330.0 / 1800) - 1));
  const StudyFolder folder("failures: {node_mtbf: 2h, repair: 0s}\n");
  const Json sweep = folder.json(
      "sweep", {"--vary", "seed=1..200", "--runs", "8", "--set", "until={steps: 2000}", "--set",
                "policies.p.checkpoint={every: 20 steps, mode: blocking, write_time: 30s, read_time: 0s}"});
  int covering = 0;
  for (const Json& point : sweep["points"]) {
    const Json& interval = point["policies"][0]["goodput_ci95"];
    if (interval[0] <= expected && expected <= interval[1]) ++covering;
  }
  CHECK(covering >= 181);  // expect 190 of 200, within three standard deviations of 3.1
  CHECK(covering <= 199);
}

TEST_CASE("The summary's statistics are those of runs.csv", "[study]") {
  const StudyFolder folder;
  const Json summary = Json::parse(
      folder
          .call("run", "out",
                three_policies + Sets{"--json", "--runs", "21", "--set", "until={steps: 300}", "--set",
                                      "cluster.spares=1", "--set", "cluster.price_per_gpu_hour=3"})
          .out);
  const std::string csv = folder.read("out/runs.csv");
  CHECK(split_at(csv, '\n').size() == 1 + 3 * 21);

  const Json& vanilla = summary["policies"][1];
  std::vector<double> times = csv_column(csv, "elapsed_s", "vanilla");
  std::ranges::sort(times);
  CHECK(vanilla["finish_s"]["median"] == exactly(times[10]));
  CHECK(vanilla["finish_s"]["p95"] == exactly(times[19]));
  // The cost is for five nodes, because the spare is paid for too.
  CHECK(vanilla["cost"] == exactly(5 * 3 * study::mean_of(times).value / 3600));
  CHECK(vanilla["paid_goodput"] == exactly(0.8 * vanilla["goodput"].get<double>()));

  CHECK(vanilla["goodput"] == exactly(300 * 15 / study::mean_of(times).value));
  CHECK(summary["differences"][0]["goodput"] ==
        exactly(300 * 15 / study::mean_of(times).value -
                300 * 15 / study::mean_of(csv_column(csv, "elapsed_s", "checkpoint")).value));
  CHECK_THAT(folder.read("out/plots/finish.svg"), ContainsSubstring("</svg>"));
}

TEST_CASE("Differences between policies are taken run by run", "[study]") {
  const StudyFolder folder;
  const Json difference = Json::parse(
      folder.call("run", "out", three_policies + Sets{"--json", "--runs", "9"}).out)["differences"][0];
  const std::string csv = folder.read("out/runs.csv");
  std::vector<double> leads = csv_column(csv, "goodput", "vanilla");
  for (std::size_t run = 0; run < leads.size(); ++run)
    leads[run] -= csv_column(csv, "goodput", "checkpoint")[run];
  CHECK(difference["policy"] == "vanilla");
  CHECK(difference["minus"] == "checkpoint");
  CHECK(difference["goodput_ci95"][1] == exactly(study::mean_of(leads).high()));
}

TEST_CASE("Policies meet the same failures, and indistinguishable policies tie", "[study]") {
  const StudyFolder folder;
  const Sets policies{
      "--set", "policies=[{name: a, like: vanilla}, {name: b, like: vanilla}, {name: c, checkpoint: never}]",
      "--set", "policies.*.on_failure=wait"};
  const Json many = folder.json("run", policies + Sets{"--runs", "20"});
  CHECK(many["policies"][0]["failures"] == many["policies"][2]["failures"]);
  CHECK(many["winner"].is_null());
  CHECK(many["tied"] == Json{"a", "b"});
  CHECK(many["differences"][0]["tie"] == true);
  CHECK(many["differences"][1]["tie"] == false);

  const Json one = folder.json("run", policies);
  CHECK(one["winner"].is_null());
  CHECK_THAT(one["verdict"], ContainsSubstring("one history"));
}

TEST_CASE("The share of recoveries that fell back is counted, and the report says why each did", "[study]") {
  const StudyFolder folder(
      "events: [{at: 20min, fail: 1, repair: 0s}, {at: 40min, fail: [1, 2], repair: 0s}]\n");
  const Json policies = Json::parse(
      folder
          .call("run", "out",
                {"--json", "--set", "policies=[checkpoint, {like: vanilla, checkpoint: 5min}, double]"})
          .out)["policies"];
  CHECK(policies[0]["fallback_rate"].is_null());
  CHECK(policies[1]["fallback_rate"] == 0.5);
  CHECK(policies[2]["fallback_rate"] == 0);
  CHECK_THAT(folder.read("out/report.html"),
             ContainsSubstring("At 40 min, nodes 1, 2 fail.") &&
                 ContainsSubstring("came from the checkpoint") &&
                 ContainsSubstring("live memory lacks the newest state within layer 3"));
}

TEST_CASE("A job that mostly never finishes has no median finish time", "[study]") {
  const StudyFolder folder("events: [{at: 1min, fail: 1}]\n");
  CHECK(folder.json("run", {"--set", "until={steps: 100}"})["policies"][0]["finish_s"]["median"].is_null());
}

TEST_CASE("A tolerance adds runs until the intervals are within it", "[study]") {
  const StudyFolder folder;
  const Sets waiting{"--set", "policies.*.on_failure=wait"};
  const Json loose = folder.json("run", three_policies + Sets{"--tolerance", "4%"} + waiting);
  const Json tight = folder.json("run", three_policies + Sets{"--tolerance", "0.01"} + waiting);
  for (const Json& policy : tight["policies"])
    CHECK(policy["goodput_ci95"][1].get<double>() - policy["goodput"].get<double>() <= 0.01);
  CHECK(tight["runs"] > 4 * loose["runs"].get<int>());
  CHECK(tight == folder.json("run", three_policies + Sets{"--runs", tight["runs"].dump()} + waiting));
  CHECK_THAT(folder.call("run", "", {"--tolerance", "0.01%", "--max-runs", "12"}).err,
             ContainsSubstring("after 12 runs"));
}

TEST_CASE("Runs that agree only because none met a failure do not satisfy a tolerance", "[study]") {
  const StudyFolder folder("failures: {node_mtbf: 200h, repair: 5min}\n");
  const Json result = folder.json("run", {"--tolerance", "5%"});
  CHECK(result["policies"][0]["failures"].get<double>() * result["runs"].get<double>() >= 29.99);
}

}  // namespace elsim::test
