// Tests what `elsim step` says about the stages, the messages, the copies and the links.

#include "study/support.hpp"

namespace elsim::test {
namespace {

Json step_json(const Sets& sets, const Sets& more = {}) {
  Sets words = more;
  for (const std::string& set : sets) words.insert(words.end(), {"--set", set});
  return StudyFolder("").json("step", words);
}

}  // namespace

TEST_CASE("A stage's time divides into its passes, its recomputation and the bubble", "[profile]") {
  const Json step = step_json({"model=llama-2-7b", "cluster.gpu=h100-80gb", "layout.recompute=full"});
  const Json& time = step["stages"][1]["time_s"];
  CHECK(time["recompute"].get<double>() == Approx(time["forward"].get<double>()).epsilon(0.01));
  double sum = 0;
  for (const Json& part : time) sum += part.get<double>();
  CHECK(sum == exactly(step["step_s"]));
  const Json stages = step_json({}).at("stages");
  REQUIRE(stages.size() == 4);
  for (const Json& stage : stages)
    CHECK(stage["time_s"] == Json{{"forward", 2}, {"backward", 4}, {"recompute", 0}, {"idle", 9}});
}

TEST_CASE("The redundant sends of a stage are counted, timed and traced to their links", "[profile]") {
  // Each stage sends 2 GB to each neighbour after micro-batches 3, 6 and 8.
  const Json step = step_json(
      {"training.global_batch=8", "policies.p.redundancy={kind: double, send_every: 3}"}, {"--policy", "p"});
  for (const char* towards : {"previous", "next"})
    CHECK(step["stages"][2]["redundant_send_s"][towards].get<double>() == exactly(3 * 2.0 / 50));
  const Json& traffic = step["traffic"]["redundancy"];
  CHECK(traffic["messages"] == 6);
  CHECK(traffic["message_bytes"] == 2e9);
  CHECK(traffic["inter_node"] == true);
  CHECK(step["copies"].size() == 8);
  CHECK(step["copies"][0] == Json{{"from_rank", 0}, {"to_rank", 3}, {"bytes", 14e9}});
  int nics = 0;
  for (const Json& link : step["links"]) {
    if (link["kind"] != "nic_out") continue;
    ++nics;
    CHECK(link["traffic"] == Json{{"redundancy", 12e9}});
    CHECK(link["utilization"].get<double>() == exactly(12.0 / 50 / step["step_s"].get<double>()));
  }
  CHECK(nics == 4);
}

TEST_CASE("A GPU makes four tp all-reduces in a layer, and one send each way for a micro-batch",
          "[profile]") {
  const Json step = step_json({"model.per_layer.output=100MB", "cluster.gpus_per_node=4",
                               "training.global_batch=6", "layout={tp: 2, dp: 2, pp: 4, zero: 1}"});
  const Json& traffic = step["traffic"];
  CHECK(traffic["tp"]["messages"] == 4 * 3);
  CHECK(traffic["tp"]["message_bytes"] == 100e6);
  CHECK(traffic["tp"]["inter_node"] == false);
  CHECK(traffic["pp"]["messages"] == 2 * 3);
  CHECK(traffic["pp"]["message_bytes"] == 50e6);
  CHECK(traffic["pp"]["inter_node"] == true);
  // A reduce-scatter of the gradients and an all-gather of the weights.
  CHECK(traffic["dp"]["messages"] == 2);
  CHECK(traffic["dp"]["message_bytes"] == 1e9);
  CHECK(step["gpus"][2]["shard"] == 1);
  CHECK(step["gpus"][2]["memory_bytes"] == step["stages"][0]["memory"]["total_bytes"]);
}

TEST_CASE("An activation takes the measured time of a message of its size", "[profile]") {
  const auto step = [](const char* output) {
    return step_of(plain({"training.global_batch=1", std::string("model.per_layer.output=") + output,
                          "cluster.inter_node.by_size=[{size: 1GB, bandwidth: 10GB/s}, {size: 3GB, "
                          "bandwidth: 20GB/s}]"}))
        .profile.time.value;
  };
  CHECK(step("1GB") == exactly(12 + 6 * 0.1));
  CHECK(step("2GB") == exactly(12 + 6 * 0.125));
  CHECK(step("3GB") == exactly(12 + 6 * 0.15));
}

TEST_CASE("step draws its schedule and its GPUs", "[profile]") {
  const StudyFolder folder("");
  REQUIRE(folder.call("step", "out", {"--policy", "p", "--set", "policies.p.redundancy=vanilla"}).status ==
          0);
  CHECK_THAT(folder.read("out/plots/schedule.svg"), ContainsSubstring("redundant sends"));
  CHECK_THAT(folder.read("out/plots/gpu_map.svg"), ContainsSubstring("held by 3"));
}

TEST_CASE("--precision-bytes sets the size of a weight and of a gradient", "[profile]") {
  const Json table = Json::parse(elsim({"memory", "--params", "1e9", "--dp", "4", "--precision-bytes", "4",
                                        "--optimizer-bytes", "8", "--json"})
                                     .out);
  CHECK(table["zero"][0]["total_bytes"] == 16e9);
  CHECK(table["zero"][2]["total_bytes"] == 4e9 + 12e9 / 4);
}

}  // namespace elsim::test
