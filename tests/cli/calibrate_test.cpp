#include <fmt/format.h>

#include "study/support.hpp"

namespace elsim::test {
namespace {

/// A made-up site whose network reaches half, and whose GPUs 80%, of what the defaults assume.
class Site {
 public:
  double true_time(const std::string& layout) const {
    const std::string gpu =
        "{generation: hopper, memory: 80GB, multiprocessors: 132, tflops: 791, memory_bandwidth: 2680GB/s}";
    const Reply reply = elsim({"step", file("truth", layout, "null"), "--json", "--set",
                               "cluster.inter_node.bandwidth=100Gbps", "--set", "cluster.gpu=" + gpu});
    INFO(reply.err);
    REQUIRE(reply.status == 0);
    return Json::parse(reply.out).at("step_s");
  }
  std::string file(const std::string& name, const std::string& layout, const std::string& time) const {
    return scratch.write(
        name + ".yaml",
        fmt::format("model: llama-2-7b\ncluster: {{nodes: 4, inter_node: {{bandwidth: 200Gbps}}}}\n"
                    "training: {{global_batch: 64, step_time: {}}}\nlayout: {}\n",
                    time, layout));
  }
  std::string measured(const std::string& name, const std::string& layout) const {
    return file(name, layout, fmt::format("{}s", true_time(layout)));
  }

  Scratch scratch;
};

}  // namespace

TEST_CASE("A calibration on three runs predicts a site's fourth, and results name it", "[calibrate]") {
  const Site site;
  const Reply reply =
      elsim({"calibrate", site.measured("a", "{dp: 32, zero: 3}"), site.measured("b", "{tp: 8, pp: 4}"),
             site.measured("c", "{tp: 2, pp: 2, zero: 1}")});
  REQUIRE(reply.status == 0);
  CHECK(reply.err.empty());
  site.scratch.write("site.yaml", reply.out);
  const std::string layout = "{tp: 4, zero: 2}";
  const std::string other = site.file("d", layout, "null");
  const Json before = Json::parse(elsim({"step", other, "--json"}).out);
  const Json after = Json::parse(elsim({"step", other, "--json", "--set", "calibration=site.yaml"}).out);
  CHECK(before["step_s"].get<double>() < 0.75 * site.true_time(layout));
  CHECK(after["step_s"].get<double>() == Approx(site.true_time(layout)).epsilon(0.05));
  CHECK_THAT(after["notes"].dump(), ContainsSubstring("the calibration from a, b, c"));
}

TEST_CASE("Runs that contradict each other get a warning, and factors near those of the majority",
          "[calibrate]") {
  const Site site;
  const std::string layout = "{tp: 8, pp: 4}";
  const Reply reply =
      elsim({"calibrate", "--json", site.measured("a", layout), site.measured("b", "{tp: 4, pp: 8}"),
             site.file("typo", layout, fmt::format("{}s", 10 * site.true_time(layout)))});
  CHECK_THAT(reply.err, ContainsSubstring("contradict each other") && ContainsSubstring("typo by -"));
  const Json result = Json::parse(reply.out);
  CHECK(result["runs"][1]["after_s"].get<double>() ==
        Approx(result["runs"][1]["measured_s"].get<double>()).epsilon(0.1));
}

TEST_CASE("calibrate names the scenario that has no measured step", "[calibrate]") {
  const Site site;
  const Reply reply = elsim({"calibrate", site.file("bare", "{tp: 8}", "null")});
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, ContainsSubstring("bare.yaml") && ContainsSubstring("training.step_time"));
}

}  // namespace elsim::test
