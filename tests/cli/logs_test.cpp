// Tests `elsim trace` and `elsim backtest` on the logs in tests/fixtures/logs, whose index has figures
// counted by hand.

#include "study/support.hpp"

namespace elsim::test {
namespace {

std::string log_fixture(const std::string& name) { return source_file("tests/fixtures/logs/" + name); }

/// Replays the history's rows on the plain job, whose step takes 15 s.
Reply backtest_of(const std::string& rows, const Sets& more = {}) {
  const Scratch scratch;
  return elsim(Sets{"backtest", scratch.write("job.yaml", plain_yaml), "--json", "--no-files",
                    scratch.write("history", "JobID|State|Submit|Start|End|NNodes\n" + rows)} +
               more);
}

}  // namespace

TEST_CASE("Slurm's events and histories, spot traces and tables with their own columns are read", "[trace]") {
  const Scratch scratch;
  for (const Json& entry : Json::parse(read_file(log_fixture("index.json")))) {
    const bool is_history = entry["expect"].contains("attempts");
    const Sets command = is_history ? Sets{"backtest", scratch.write("job.yaml", plain_yaml)} : Sets{"trace"};
    const Reply reply =
        elsim(command + Sets{log_fixture(entry["file"]), "--json", "--no-files"} + entry["args"].get<Sets>());
    INFO(entry["file"] << reply.err);
    REQUIRE(reply.status == 0);
    Json found = Json::parse(reply.out);
    if (!is_history) found["repair_mean_s"] = found["repair"]["mean_s"];
    for (const auto& [key, value] : entry["expect"].items())
      CHECK(Json{key, (is_history ? found["history"] : found)[key]} == Json{key, value});
  }
}

TEST_CASE("Zones that cannot be compared, and columns that do not exist, are named", "[trace]") {
  const Scratch scratch;
  const std::string file =
      scratch.write("log.csv", "node,start (CET),end (UTC)\na,2026-07-01 10:00,2026-07-01 13:00\n");
  CHECK_THAT(elsim({"trace", file, "--no-files"}).err, ContainsSubstring("zone 'cet'"));
  CHECK_THAT(elsim({"trace", file, "--no-files", "--column", "node=Host"}).err, ContainsSubstring("'Host'"));
}

TEST_CASE("A backtest's savings are the hours of work that a policy keeps, at the cluster's price",
          "[backtest]") {
  // A node fails after 2 h, and the job has nodes again 1 h later. Without checkpoints those 2 h are lost.
  const std::string waits = "checkpoint: never, on_failure: wait";
  const Reply reply = backtest_of(
      "1|NODE_FAIL|2026-01-01T00:00:00|2026-01-01T00:00:00|2026-01-01T02:00:01|4\n"
      "1|COMPLETED|2026-01-01T02:30:01|2026-01-01T03:00:01|2026-01-01T05:00:02|4\n",
      {"--steps", "480", "--set", "cluster.price_per_gpu_hour=3", "--set",
       "cluster.inter_node.bandwidth=1e3PB/s", "--set",
       "policies=[{name: today, " + waits + "}, {like: vanilla, " + waits + "}]"});
  REQUIRE(reply.status == 0);
  const Json result = Json::parse(reply.out);
  CHECK(result["replay"]["real_downtime_s"] == 3600);
  CHECK(result["replay"]["downtime_s"].get<double>() == Approx(3600));
  CHECK(result["replay"]["steps"] == 480);
  CHECK(result["policies"][1]["saved_s"].get<double>() == Approx(7200));
  CHECK(result["policies"][1]["saved_cost"].get<double>() == Approx(2 * 4 * 3));
  // Four nodes ran for 4 h, and one failed. The fitted sections are a valid part of a scenario.
  const scenario::Scenario fitted = plain(
      {"failures=" + result["fitted"]["failures"].dump(), "recovery=" + result["fitted"]["recovery"].dump()});
  CHECK(fitted.job.faults.at(0).node_mtbf.value == Approx(16 * 3600).epsilon(0.01));
}

TEST_CASE("The fitted restart ignores one long wait for a person, and keeps the stack", "[backtest]") {
  const Reply reply = backtest_of(
      "1|FAILED|2026-01-01T00:00:00|2026-01-01T00:00:00|2026-01-01T01:00:00|4\n"
      "2|FAILED|2026-01-01T09:00:00|2026-01-01T09:00:00|2026-01-01T10:00:00|4\n"
      "3|FAILED|2026-01-01T10:10:00|2026-01-01T10:10:00|2026-01-01T11:00:00|4\n"
      "4|COMPLETED|2026-01-01T11:20:00|2026-01-01T11:20:00|2026-01-01T12:00:00|4\n",
      {"--set", "recovery.stack=tuned"});
  CHECK(Json::parse(reply.out)["fitted"]["recovery"] == Json{{"restart", "20min"}, {"stack", "tuned"}});
}

TEST_CASE("A history of jobs that run at once is refused", "[backtest]") {
  CHECK_THAT(backtest_of("1|FAILED|None|2026-01-01T00:00:00|2026-01-01T02:00:00|4\n"
                         "2|FAILED|None|2026-01-01T01:00:00|2026-01-01T03:00:00|4\n")
                 .err,
             ContainsSubstring("two attempts run at once at 2026-01-01 01:00:00"));
}

}  // namespace elsim::test
