// Tests the figures that decide verdicts. The first lines of each scenario in tests/fixtures/verdicts derive
// the expected values.

#include <cmath>

#include "verdicts/support.hpp"

namespace elsim::test {

TEST_CASE("Recoveries from memory do not restart the checkpoint interval", "[verdicts]") {
  const Json policy = first_policy_of("checkpoint_timer");
  CHECK(policy["checkpoints"] == 4);
  CHECK(policy["recoveries"]["scratch"] == 0);
  // The last failure rolls back 10 minutes, to the checkpoint of the fourth hour.
  CHECK(policy["goodput"].get<double>() == Approx(1 - 10.0 / 300).margin(0.002));
}

TEST_CASE("The last send of a step carries only the reduced shard", "[verdicts]") {
  const Json step = answer_to("step", "last_send", {"--policy", "vanilla"});
  CHECK(step["traffic"]["redundancy"]["bytes"] == 8 * 0.5e9);
  CHECK(step["step_s"].get<double>() <= 9.5 + 1e-6);
}

TEST_CASE("With only the last send, ZeRO 1 sends what ZeRO 2 does", "[verdicts]") {
  const auto sent = [](const std::string& zero) {
    return answer_to("step", "last_send_v100", {"--policy", "vanilla", "--set", "layout.zero=" + zero})
        .at("traffic")["redundancy"]["bytes"];
  };
  CHECK(sent("1") == sent("2"));
  CHECK(answer_to("run", "last_send_v100")["winner"] == "vanilla");
}

TEST_CASE("Copies of the state hold each byte once", "[verdicts]") {
  CHECK(answer_to("step", "state_duplicates", {"--policy", "vanilla"})["traffic"]["redundancy"]["bytes"] ==
        28e9);
}

TEST_CASE("With tied embeddings that are not sent, the last stage is recovered from memory", "[verdicts]") {
  const Json recoveries = first_policy_of("tied_embeddings")["recoveries"];
  CHECK(recoveries["replica"] == 1);
  CHECK(recoveries["scratch"] == 0);
}

TEST_CASE("A checkpoint is read from storage once, unless load is each", "[verdicts]") {
  const auto load = [](const Sets& more) {
    return first_policy_of("checkpoint_load", more)["time_s"]["load"].get<double>();
  };
  CHECK(load({}) >= 14 - 1e-6);
  CHECK(load({}) <= 14.6);
  CHECK(load({"--set", "policies.checkpoint.checkpoint.load=each"}) == Approx(16 * 2 + 12));
}

TEST_CASE("The automatic interval of async checkpoints is Daly's for the snapshot", "[verdicts]") {
  const Json policy = first_policy_of("async_checkpoint");
  CHECK(policy["checkpoint_every_s"].get<double>() ==
        Approx(std::sqrt(2 * 0.28 * 1000 * 86400)).epsilon(0.001));
  CHECK(policy["checkpoints"] == 12);
  CHECK(policy["time_s"]["checkpoint"].get<double>() == Approx(12 * 0.28));
}

TEST_CASE("Billing while up charges no node that is down or released", "[verdicts]") {
  const Sets while_up{"--set", "cluster.billing=while_up"};
  const auto [more, hours] = GENERATE_COPY(
      table<Sets, double>({{Sets{}, 4 * 10},
                           {while_up, 4 * 1 + 2 * 9},
                           {while_up + Sets{"--set", "events=[{at: 1h, fail: [3], repair: 2h}]"}, 4 * 10 - 2},
                           {while_up + Sets{"--set", "events=[]", "--set", "cluster.spares=1"}, 5 * 10},
                           {while_up + Sets{"--set", "events=[{at: 1h, resize: 2}]"}, 4 * 1 + 2 * 9}}));
  const Json policy = first_policy_of("spot_billing", more);
  // A released node is paid for until the job has moved off it, which takes a few seconds.
  CHECK(policy["gpu_hours"].get<double>() == Approx(hours).margin(0.003));
  CHECK(policy["cost"] == policy["gpu_hours"]);
}

TEST_CASE("Time in which a copy is missing is reported", "[verdicts]") {
  const Json policy = first_policy_of("unprotected_time");
  CHECK(policy["recoveries"]["scratch"] == 1);
  CHECK(policy["unprotected_s"].get<double>() >= 14);
  CHECK(policy["reconfigurations"][0]["unprotected"] == false);
  CHECK(policy["reconfigurations"][1]["unprotected"] == true);
  CHECK(first_policy_of("unprotected_time", {"--set", "events=[]"})["unprotected_s"] == 0);
}

TEST_CASE("A training.step_time equal to the predicted step time is accepted", "[verdicts]") {
  CHECK(answer_to("step", "own_step_time")["step_s"].get<double>() == Approx(6));
}

TEST_CASE("GPUs have the memory that their drivers report", "[verdicts]") {
  const auto [gpu, mebibytes] = GENERATE(table<std::string, double>({{"h100-80gb", 81'559},
                                                                     {"h200-141gb", 143'771},
                                                                     {"b200-180gb", 183'359},
                                                                     {"gb200", 189'471},
                                                                     {"b300", 275'040},
                                                                     {"mi300x", 196'592}}));
  CHECK(plain({"cluster.gpu=" + gpu}).job.workload.cluster.gpu.memory.value == mebibytes * 1024 * 1024);
  CHECK(answer_to("memory", "gpu_memory")["fits"] == true);
}

TEST_CASE("The plan lists layouts that differ only in ZeRO stage or micro-batch", "[verdicts]") {
  const Json second = answer_to("plan", "plan_omission")["layouts"].at(1)["layout"];
  for (const auto& [key, value] :
       Json::object_t{{"tp", 1}, {"pp", 1}, {"dp", 16}, {"zero", 1}, {"micro_batch", 2}})
    CHECK(second.at(key) == value);
}

TEST_CASE("The planner leaves the stated share of memory free", "[verdicts]") {
  const auto [more, headroom] =
      GENERATE(table<Sets, double>({{Sets{}, 0.02}, {Sets{"--set", "cluster.headroom=25%"}, 0.25}}));
  const Json plan = answer_to("plan", "plan_headroom", more);
  REQUIRE_FALSE(plan["layouts"].empty());
  for (const Json& layout : plan["layouts"])
    CHECK(layout["peak_gpu_bytes"].get<double>() <= (1 - headroom) * 81'559 * 1024 * 1024);
}

TEST_CASE("Expert groups start inside NVLink racks, and a placement that splits one is warned of",
          "[verdicts]") {
  const Json step = answer_to("step", "nvl72_placement");
  CHECK(step["gpus"].at(63)["node"] == 15);
  CHECK(step["gpus"].at(64)["node"] == 18);
  CHECK(step["warnings"].empty());
  const Json split = answer_to("step", "nvl72_placement", {"--set", "cluster.spares=0"});
  CHECK(split["step_s"].get<double>() > 2 * step["step_s"].get<double>());
  CHECK_THAT(split["warnings"].at(0).get<std::string>(), ContainsSubstring("NVLink"));
}

TEST_CASE("After a move between NVLink racks the job runs the step that was priced", "[verdicts]") {
  const Json change = answer_to("reconfig", "nvlink_replan", {"--policy", "vanilla", "--lost", "35"});
  const Json policies = answer_to("run", "nvlink_replan")["policies"];
  CHECK(policies[0]["steps"].get<double>() ==
        Approx(36'000 / change["step_after_s"].get<double>()).epsilon(0.02));
  CHECK(policies[0]["goodput"] >= policies[1]["goodput"]);
}

TEST_CASE("A slow node halves the goodput while spares idle, unless the policy evicts it", "[verdicts]") {
  CHECK(first_policy_of("slow_node")["goodput"].get<double>() == Approx((1 + 23.0 / 2) / 24).margin(1e-3));
  const Json evicting =
      first_policy_of("slow_node", {"--set", "policies=[{like: vanilla, evict: {below: 0.75}}]"});
  CHECK(evicting["goodput"].get<double>() == Approx(0.999).margin(5e-4));
}

TEST_CASE("A slow spell costs its own length, wherever in the step it falls", "[verdicts]") {
  const std::string at = GENERATE("32s", "35s");
  CHECK(first_policy_of("nic_flap", {"--set", "events.0.at=" + at})["elapsed_s"].get<double>() ==
        Approx(405).margin(0.1));
  // This spell begins 2 s before the all-reduce would end, which then has to wait for all of it.
  CHECK(first_policy_of("nic_flap", {"--set", "events.0.at=38s"})["elapsed_s"].get<double>() ==
        Approx(405).margin(0.1));
  // No bytes are sent during the computation.
  CHECK(first_policy_of("nic_flap", {"--set", "events.0.at=10s"})["elapsed_s"].get<double>() ==
        Approx(400).margin(0.1));
}

}  // namespace elsim::test
