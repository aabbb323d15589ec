#include <cmath>

#include "study/support.hpp"

namespace elsim::test {
namespace {

/// One crash, after which `typed` takes 10 min to restart, and `unsure` between 1 and 1,000 min.
Json uncertain_run(const Sets& more = {}) {
  const Scratch scratch;
  const auto restarts_in = [](const std::string& name, const std::string& time) {
    return "{name: " + name + ", checkpoint: never, recovery: {ladder: restart, restart: " + time + "}}";
  };
  const Reply reply =
      elsim(Sets{"run", scratch.write("job.yaml", plain_yaml), "--json", "--no-files", "--runs", "300",
                 "--set", "until.time=2d", "--set", "events=[{at: 1s, crash: [0]}]", "--set",
                 "recovery.detect={between: [1min, 2h]}", "--set",
                 "policies=[" + restarts_in("typed", "10min") + ", " +
                     restarts_in("unsure", "{between: [1min, 1000min]}") + "]"} +
            more);
  INFO(reply.err);
  REQUIRE(reply.status == 0);
  return Json::parse(reply.out);
}

}  // namespace

TEST_CASE("A range is drawn log-uniformly, and alike for all policies", "[uncertain]") {
  const Json result = uncertain_run();
  const Json& policies = result["policies"];
  CHECK(policies[0]["time_s"]["detect"] == policies[1]["time_s"]["detect"]);
  // The mean of a log-uniform distribution is (b - a) / ln(b / a), and a third of this one is below 10 min.
  CHECK(policies[0]["time_s"]["detect"].get<double>() == Approx((7200 - 60) / std::log(120)).epsilon(0.2));
  CHECK(policies[1]["win_share"].get<double>() == Approx(1.0 / 3).margin(0.08));
  CHECK(policies[0]["win_share"].get<double>() + policies[1]["win_share"].get<double>() == Approx(1));
  CHECK(uncertain_run({"--jobs", "1"}) == result);
}

TEST_CASE("The verdict names the input that changes the winner, and not one that costs all alike",
          "[uncertain]") {
  const Json result = uncertain_run();
  REQUIRE(result["hinges_on"].size() == 1);
  const Json& hinge = result["hinges_on"][0];
  CHECK(hinge["key"] == "policies.unsure.recovery.restart");
  CHECK(hinge["threshold"].get<double>() == Approx(600).epsilon(0.1));
  CHECK(hinge["below"] == "unsure");
  CHECK_THAT(result["verdict"].get<std::string>(),
             ContainsSubstring("Measure policies.unsure.recovery.restart"));
  CHECK(result["scenario"]["recovery"]["detect"]["between"] == Json{"1min", "2h"});
}

TEST_CASE("An uncertain stack ranges over its spreads, and a bad range is refused", "[uncertain]") {
  const scenario::Scenario scenario =
      plain({"recovery.stack={like: plain, uncertain: true, load: {spread: 4}}"});
  CHECK(scenario.resolved.text_of("recovery.stack.load.factor.between.#0") == "0.25");
  // Outside a run, each factor is at the middle of its range, which is 1.
  CHECK(scenario.policies[0].recovery.stack.load ==
        plain({"recovery.stack=plain"}).policies[0].recovery.stack.load);
  CHECK_THROWS_WITH(plain({"recovery.restart={between: [5min, 1min]}"}),
                    ContainsSubstring("smaller end comes first"));
  CHECK_THROWS_WITH(plain({"recovery.restart={between: [0s, 1min]}"}), ContainsSubstring("above 0"));
  CHECK_THROWS_WITH(plain({"recovery.restart={between: [1min]}"}), ContainsSubstring("two ends"));
}

}  // namespace elsim::test
