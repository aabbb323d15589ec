// Tests the example scenarios, and that the output shown in the manual is current.

#include <algorithm>
#include <sstream>

#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

scenario::Scenario example(const std::string& name, const Sets& sets = {}) {
  return scenario_from(read_file(source_file("scenarios/" + name + ".yaml")), sets);
}

const PolicyResult& policy(const Study& study, const std::string& name) {
  const auto found = std::ranges::find(study.policies, name, &PolicyResult::name);
  REQUIRE(found != study.policies.end());
  return *found;
}

std::vector<state::Source> sources_of(const PolicyResult& result, policy::Cause cause) {
  std::vector<state::Source> found;
  for (const job::Reconfiguration& change : result.runs.at(0).reconfigurations) {
    if (change.cause == cause) found.push_back(change.result.value().source);
  }
  return found;
}

}  // namespace

TEST_CASE("In failover_64gpu, vanilla survives one lost node, double two, and neither three", "[examples]") {
  using enum state::Source;
  const Study study = run_study(example("failover_64gpu"), Fidelity::jump);
  CHECK(sources_of(policy(study, "checkpoint"), policy::Cause::failure) ==
        std::vector{checkpoint, checkpoint, checkpoint});
  CHECK(sources_of(policy(study, "checkpoint"), policy::Cause::resize) ==
        std::vector{checkpoint, checkpoint});
  for (const std::string suffix : {"", "-best"}) {
    CHECK(sources_of(policy(study, "vanilla" + suffix), policy::Cause::failure) ==
          std::vector{replica, checkpoint, checkpoint});
    CHECK(sources_of(policy(study, "double" + suffix), policy::Cause::failure) ==
          std::vector{replica, replica, checkpoint});
    CHECK(sources_of(policy(study, "double" + suffix), policy::Cause::grow) == std::vector{peer, peer, peer});
    CHECK(sources_of(policy(study, "double" + suffix), policy::Cause::resize) == std::vector{peer, peer});
  }
}

TEST_CASE("The example's first incident comes out the same with every step simulated", "[examples]") {
  const scenario::Scenario scenario =
      example("failover_64gpu", {"until.time=45min", "events=[{at: 33min, fail: [3], repair: 8min}]"});
  const Study jumped = run_study(scenario, Fidelity::jump);
  const Study exact = run_study(scenario, Fidelity::exact);
  for (std::size_t i = 0; i < scenario.policies.size(); ++i) {
    CHECK(jumped.policies[i].runs[0].recoveries == exact.policies[i].runs[0].recoveries);
    CHECK(jumped.policies[i].runs[0].steps == exact.policies[i].runs[0].steps);
  }
}

TEST_CASE("Resizing from live memory beats saving and restarting", "[examples]") {
  const Study study = run_study(example("resize_64gpu"), Fidelity::jump);
  for (const PolicyResult& each : study.policies) CHECK(each.runs.at(0).resizes == 4);
  CHECK(policy(study, "replan").goodput() > policy(study, "restart").goodput());
}

TEST_CASE("Sending too often and sending too seldom both cost time", "[examples]") {
  const Study study = run_study(example("send_frequency", {"runs=2"}), Fidelity::jump);
  const auto time = [&](const char* name, Phase phase) { return policy(study, name).time_in(phase).value; };
  CHECK(time("gradients-1", Phase::redundancy) > 2 * time("gradients-128", Phase::redundancy));
  CHECK(time("gradients-128", Phase::lost_work) > time("gradients-8", Phase::lost_work));
  CHECK(policy(study, "state-10").goodput() > policy(study, "state-1").goodput());
  CHECK(policy(study, "state-10").goodput() > policy(study, "state-100").goodput());
}

TEST_CASE("The README shows the example's real output", "[examples]") {
  const Reply reply = elsim({"run", source_file("scenarios/failover_64gpu.yaml"), "--no-files"});
  CHECK_THAT(read_file(source_file("README.md")), ContainsSubstring(reply.out));
}

TEST_CASE("Each command's help has an example, and the manual lists the command and its flags",
          "[examples]") {
  const std::string page = read_file(source_file("docs/commands.md"));
  const std::string usage = elsim({"--help"}).out;
  std::istringstream lines(usage.substr(usage.find("Commands:\n") + 10));
  int commands = 0;
  for (std::string line; std::getline(lines, line) && !line.empty(); ++commands) {
    const std::string command = line.substr(2, line.find(' ', 2) - 2);
    const std::string help = elsim({command, "--help"}).out;
    CHECK_THAT(help, ContainsSubstring("Example:\n  elsim " + command));
    CHECK_THAT(page, ContainsSubstring("`elsim " + command));
    std::istringstream words(help);
    for (std::string word; words >> word;) {
      if (word.starts_with("--"))
        CHECK_THAT(page, ContainsSubstring('`' + word + ' ') || ContainsSubstring('`' + word + '`'));
    }
  }
  CHECK(commands >= 11);
}

TEST_CASE("The accuracy page shows what validate prints", "[examples]") {
  CHECK_THAT(read_file(source_file("docs/accuracy.md")),
             ContainsSubstring(elsim({"validate", "--no-files"}).out));
}

}  // namespace elsim::test
