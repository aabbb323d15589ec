// Tests that a verdict states the caveats that it depends on.

#include <cmath>

#include "verdicts/support.hpp"

namespace elsim::test {
namespace {

std::string verdict_of(const Json& result) { return result.at("verdict"); }

bool rests_on(const Json& result, const std::string& kind) {
  return std::ranges::count(result.at("rests_on").get<Sets>(), kind) > 0;
}

}  // namespace

TEST_CASE("The verdict says so if the winner trained on a smaller batch", "[verdicts]") {
  const Json result = answer_to("run", "drop_verdict");
  CHECK(rests_on(result, "smaller_batch"));
  CHECK_THAT(verdict_of(result),
             ContainsSubstring("of 10 h") && ContainsSubstring("3/4 of the global batch"));
  CHECK(result["policies"][0]["reduced_batch_s"].get<double>() == Approx(9 * 3600).margin(60));
  CHECK(result["policies"][1]["reduced_batch_s"] == 0);
}

TEST_CASE("If there are too few runs to tell policies apart, the verdict says how many are needed",
          "[verdicts]") {
  const Json result = answer_to("run", "tie_text");
  CHECK(rests_on(result, "few_runs"));
  const std::string verdict = verdict_of(result);
  CHECK_THAT(verdict, ContainsSubstring("3 runs cannot tell it apart") && !ContainsSubstring("tie at"));
  const std::string enough = std::to_string(std::stoi(verdict.substr(verdict.find("about ") + 6)));
  CHECK(answer_to("run", "tie_text", {"--runs", enough})["winner"] == "vanilla");
}

TEST_CASE("No policy wins because a failure got it out of a slow layout", "[verdicts]") {
  const auto [name, more, key] = GENERATE(table<std::string, Sets, std::string>(
      {{"recycle_gains_from_failure", {}, "layout.schedule: zero-bubble"},
       {"slow_start_gains_from_failure", {"--set", "policies.b.redundancy.payload=state"}, "layout."}}));
  const Json result = answer_to("run", name, more);
  CHECK(result["winner"].is_null());
  CHECK(rests_on(result, "slow_first_layout"));
  CHECK_THAT(verdict_of(result), StartsWith("no winner") && ContainsSubstring(key));
}

TEST_CASE("A send interval that overloads the links gets a warning that names a better one", "[verdicts]") {
  const Json step = answer_to("step", "auto_overload", {"--policy", "double"});
  CHECK_THAT(step["warnings"].at(0).get<std::string>(), ContainsSubstring("send_every: 16 microbatches"));
  const Json better = answer_to("step", "auto_overload",
                                {"--policy", "double", "--set", "policies.double.redundancy.send_every=16"});
  // The pipeline alone takes 258 x 0.375 s, and the two last sends 2 s each.
  CHECK(better["step_s"].get<double>() == Approx(258 * 0.375 + 4).epsilon(0.01));
  CHECK(better["warnings"].empty());
  CHECK(rests_on(answer_to("run", "auto_overload"), "overloaded_links"));
}

TEST_CASE("The verdict says so if a lead comes from the stated restart time", "[verdicts]") {
  // With a checkpoint after every step, both policies lose almost no work.
  const StudyFolder folder("events: [{at: 30min, fail: [1], repair: 0s}]\n");
  const Sets policies{"--set",
                      "policies=[{like: vanilla, on_failure: wait}, "
                      "{name: p, on_failure: wait, checkpoint: {every: 1 step, write_time: 1ms}}]"};
  const Json result = folder.json("run", policies + Sets{"--set", "recovery.restart=10min"});
  CHECK(result["winner"] == "vanilla");
  CHECK(rests_on(result, "recovery_times"));
  CHECK_FALSE(rests_on(folder.json("run", policies), "recovery_times"));
}

TEST_CASE("The verdict says so if a lead could be due to where scripted failures fall", "[verdicts]") {
  // The work that a failure loses is uniform over the interval, so its standard deviation is interval /
  // sqrt(12).
  const StudyFolder folder("events: [{at: 41min, fail: [1], repair: 0s}]\n");
  const auto run = [&](const std::string& other) {
    return folder.json("run",
                       {"--set",
                        "policies=[{name: a, on_failure: wait, checkpoint: {every: 10min, write_time: 0s}}, "
                        "{name: b, on_failure: wait, " +
                            other + "}]"});
  };
  const Json close = run("checkpoint: {every: 13min, write_time: 0s}");
  CHECK(rests_on(close, "timing"));
  CHECK(2 * std::hypot(10, 13) / std::sqrt(12) / 60 == Approx(0.16).margin(0.005));
  CHECK_THAT(verdict_of(close), ContainsSubstring("±16 points"));
  CHECK_FALSE(rests_on(run("checkpoint: never"), "timing"));
}

}  // namespace elsim::test
