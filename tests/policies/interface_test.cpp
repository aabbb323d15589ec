// These tests drive a job through policies of their own, which use nothing but the public interface.

#include <nlohmann/json.hpp>

#include "sim/job/job.hpp"
#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

using Reaction = std::function<policy::Actions(const policy::Events&, const policy::JobView&)>;

class Scripted final : public policy::Policy {
 public:
  explicit Scripted(Reaction reaction) : reaction_(std::move(reaction)) {}
  policy::Actions react(const policy::Events& events, const policy::JobView& job) override {
    return reaction_(events, job);
  }

 private:
  Reaction reaction_;
};

job::Outcome run_with(const Sets& sets, const Reaction& reaction) {
  scenario::Scenario scenario = plain(sets);
  scenario.policies[0].make = [=] { return std::make_unique<Scripted>(reaction); };
  return run_of(scenario);
}

/// Resumes a stopped job in its layout as soon as it has the nodes.
policy::Actions resume(const policy::JobView& job) {
  const bool stopped = job.progress().state == policy::JobState::stopped;
  if (!stopped || job.available({}) < std::ssize(job.nodes())) return {};
  return {policy::Recover{job.layout()}};
}

/// Four replicas of the plain job, with steps of 12 s, that recover from each other.
const Sets four_replicas{"layout={dp: 4}",
                         "training.global_batch=4",
                         "policies.p.redundancy=peers",
                         "policies.p.on_failure=shrink",
                         "until={time: 3h}",
                         "recovery.detect=30s"};

}  // namespace

TEST_CASE("A policy learns of a fault only once it has been detected", "[interface]") {
  std::vector<double> calls;
  run_with({"recovery.detect=30s",
            "events=[{at: 100s, fail: [1], repair: 1min}, {at: 110s, fail: [2], repair: 2min}]",
            "until={time: 10min}"},
           [&](const policy::Events& events, const policy::JobView& job) {
             calls.push_back(seconds(job.progress().now));
             if (calls.size() == 2)
               CHECK(std::get<policy::FaultDetected>(events.at(0)).nodes == std::vector{1});
             return resume(job);
           });
  // The job starts, detects both faults 30 s after the second, gets each node back, and resumes at once.
  CHECK(calls == std::vector<double>{0, 140, 160, 230, 230});
}

TEST_CASE("A policy can set a timer and save when it fires", "[interface]") {
  const job::Outcome run = run_with(
      {"policies.p.checkpoint={every: never, mode: blocking, write_time: 10s}", "until={time: 1h}",
       "events=[{at: 30min, fail: [1], repair: 0s}]"},
      [](const policy::Events& events, const policy::JobView& job) -> policy::Actions {
        if (policy::has<policy::Started>(events)) return {policy::SetTimer{Seconds{100}}};
        return policy::has<policy::TimerFired>(events) ? policy::Actions{policy::SaveNow{}} : resume(job);
      });
  CHECK(run.checkpoints == 1);
  CHECK(run.reconfigurations.at(0).result->version == 7);  // the first step of 15 s that ends after 100 s
}

TEST_CASE("A recovery takes the time that the policy's estimate said", "[interface]") {
  std::optional<policy::RecoveryCost> estimated;
  const job::Outcome run = run_with(
      four_replicas + Sets{"cluster.spares=1", "recovery.regroup=15s", "events=[{at: 100s, fail: [1]}]"},
      [&](const policy::Events& events, const policy::JobView& job) {
        if (policy::has<policy::FaultDetected>(events)) estimated = job.estimate({job.layout()}).cost;
        return resume(job);
      });
  // The spare gets 4 x 10^9 parameters of 14 bytes at 50 GB/s.
  CHECK(seconds(estimated.value().time.total()) == exactly(15 + 1.12));
  CHECK(run.reconfigurations.at(0).result->at == to_time(Seconds{130}) + estimated->time.total());
}

TEST_CASE("A policy that asks for nodes which are down is stopped with the reason", "[interface]") {
  const auto reckless = [](const policy::Events& events, const policy::JobView& job) {
    return policy::has<policy::FaultDetected>(events) ? policy::Actions{policy::Recover{job.layout()}}
                                                      : policy::Actions{};
  };
  CHECK_THROWS_WITH(run_with({"events=[{at: 20s, fail: [1]}]"}, reckless),
                    ContainsSubstring("enough nodes are up"));
}

TEST_CASE("With patience, a job waits for a quick repair, and shrinks when its patience ends", "[patience]") {
  const auto stop_with = [](const std::string& events) {
    return run_of(plain(four_replicas + Sets{"policies.p.patience=10min", "events=" + events}))
        .reconfigurations.at(0);
  };
  const job::Reconfiguration quick = stop_with("[{at: 100s, fail: [1], repair: 4min}]");
  CHECK(quick.result->to == quick.from);
  CHECK(seconds(quick.time[Phase::waiting]) == 240 - 30);

  // A second failure during the wait does not extend it.
  const auto [events, nodes, waited] = GENERATE(table<std::string, std::size_t, double>({
      {"[{at: 100s, fail: [1], repair: 1h}]", 3, 600},
      {"[{at: 100s, fail: [1]}]", 3, 600},
      {"[{at: 100s, fail: [1], repair: 1h}, {at: 300s, fail: [2], repair: 1h}]", 2, 600},
      {"[{at: 100s, fail: [1], repair: 1h}, {at: 200s, resize: 2}]", 2, 70},
  }));
  const job::Reconfiguration slow = stop_with(events);
  CHECK(slow.result->nodes.size() == nodes);
  CHECK(seconds(slow.time[Phase::waiting]) == waited);
}

TEST_CASE("Patience starts anew at each stop, and a free spare needs none", "[patience]") {
  const job::Outcome run = run_of(plain(
      four_replicas + Sets{"policies.p.patience=10min", "cluster.spares=1",
                           "events=[{at: 100s, fail: [1]}, {at: 20min, fail: [2]}, {at: 1h, fail: [3]}]"}));
  std::vector<double> waits;
  waits.reserve(run.reconfigurations.size());
  for (const job::Reconfiguration& stop : run.reconfigurations)
    waits.push_back(seconds(stop.time[Phase::waiting]));
  CHECK(waits == std::vector<double>{0, 600, 600});
}

TEST_CASE("The decision log has each event, each action, and the planned and actual costs", "[interface]") {
  const Scratch scratch;
  std::vector<std::string> call{"run", scratch.write("a.yaml", plain_yaml), "--out", scratch / "out"};
  for (const std::string& set : four_replicas + Sets{"policies.p.patience=10min", "recovery.regroup=15s",
                                                     "events=[{at: 100s, fail: [1]}]"})
    call.insert(call.end(), {"--set", set});
  REQUIRE(elsim(call).status == 0);
  std::istringstream log(read_file(scratch / "out/decisions.jsonl"));
  std::vector<nlohmann::json> lines;
  for (std::string line; std::getline(log, line);) lines.push_back(nlohmann::json::parse(line));

  REQUIRE(lines.size() == 4);
  CHECK(lines[1]["at_s"] == 130);
  CHECK(lines[1]["events"].dump() == R"([{"event":"fault_detected","fault":"fail","nodes":[1]}])");
  CHECK(lines[1]["actions"].dump() == R"([{"action":"set_timer","after_s":600.0}])");
  CHECK(lines[2]["events"][0]["event"] == "timer_fired");
  CHECK_THAT(lines[2]["actions"][0]["layout"].get<std::string>(), ContainsSubstring("dp 3"));
  CHECK(lines[3]["events"][0]["planned"]["total_s"] == 15);
  CHECK(lines[3]["events"][1]["actual"]["total_s"] == 30 + 600 + 15);
}

}  // namespace elsim::test
