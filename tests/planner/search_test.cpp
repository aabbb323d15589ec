#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <fmt/format.h>

#include "analysis/output/json.hpp"
#include "analysis/plan/plan_report.hpp"
#include "sim/base/lists.hpp"
#include "sim/planner/layout_evaluator.hpp"
#include "support/console.hpp"
#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Simulates every layout that a scenario can state on a few GPUs, with no help from the search.
class Exhaustive {
 public:
  Exhaustive(const planner::JobSpec& job, const policy::PolicySpec* policy)
      : workload_(job.workload),
        steps_(job, Fidelity::jump),
        evaluator_(steps_, policy),
        keeps_copies_(policy->redundancy->traits().keeps_copies) {
    for (const int cp : {1, 2}) {
      options_.cp = cp;
      add_stages(workload_.model->layers(), workload_.cluster.nodes * workload_.cluster.gpus_per_node / cp);
    }
  }

  std::optional<planner::RankedLayout> best;
  int simulated = 0;

 private:
  /// Enumerates every choice of layers, tp and dp for each stage.
  void add_stages(int layers, int gpus) {
    if (layers == 0 && !stages_.empty()) try_settings();
    if (!layers_.empty() && layers_.back() == 0 && layers_.size() > 1) return;
    for (int tp = 1; tp <= std::min(gpus, workload_.cluster.gpus_per_node); tp *= 2) {
      for (int dp = 1; tp * dp <= gpus; ++dp) {
        for (int count = stages_.empty() || layers == 0 ? 0 : 1; count <= layers; ++count) {
          stages_.push_back({{}, tp, dp});
          layers_.push_back(count);
          add_stages(layers - count, gpus - tp * dp);
          stages_.pop_back();
          layers_.pop_back();
        }
      }
    }
  }

  void try_settings() {
    Pipeline pipeline{0, workload_.training.global_batch, stages_};
    for (const Stage& stage : stages_) pipeline.count = std::gcd(pipeline.count, stage.dp);
    for (Stage& stage : pipeline.stages) stage.dp /= pipeline.count;
    assign_chunks(*workload_.model, layers_, pipeline.stages);
    const bool alike = std::ranges::all_of(
        stages_, [&](const Stage& stage) { return stage.tp == stages_[0].tp && stage.dp == stages_[0].dp; });
    for (options_.zero = 0; options_.zero <= (pipeline.lanes() * options_.cp > 1 ? 3 : 0); ++options_.zero) {
      for (const int micro_batch : {1, 2, 4}) {
        consider({{pipeline}, micro_batch, 1, options_});
        const int pp = static_cast<int>(stages_.size());
        if (!alike || pp < 2 || layers_ != spread_evenly(workload_.model->layers(), pp)) continue;
        ParallelOptions chunked = options_;
        chunked.schedule = Schedule::interleaved;
        for (chunked.chunks = 2; chunked.chunks * pp <= workload_.model->layers() + 2; ++chunked.chunks)
          consider(rectangle(workload_, {stages_[0].tp, pp, stages_[0].dp, micro_batch}, chunked));
      }
    }
  }

  /// Simulates the layout if it fits and leaves the headroom free, as the search's layouts must.
  /// Recomputation costs time, so a stage gets it only if it does not fit without.
  void consider(Layout layout) {
    if (layout_error(workload_, layout)) return;
    const Placement placement(workload_, layout);
    const ReplicationPlan replication = evaluator_.replicate(placement);
    if (keeps_copies_ && replication.copies.empty()) return;
    const std::vector<Memory> memory = memory_by_stage(placement, replication);
    for (std::size_t stage = 0; stage < memory.size(); ++stage) {
      if (memory[stage].total() > workload_.cluster.plannable_memory())
        layout.pipelines.front().stages[stage].recompute = Recompute::full;
    }
    if (evaluator_.shortage(layout) || evaluator_.peak(layout) > workload_.cluster.plannable_memory()) return;
    ++simulated;
    if (!best || evaluator_.step_time(layout) < best->step) best = {layout, evaluator_.step_time(layout)};
  }

  const Workload& workload_;
  planner::StepCache steps_;
  planner::LayoutEvaluator evaluator_;
  bool keeps_copies_;
  ParallelOptions options_;
  std::vector<Stage> stages_;
  std::vector<int> layers_;
};

/// Returns a job on a few GPUs, with memory that may be tight and links that may be slow.
scenario::Scenario small_case(int seed, const Sets& sets = {}) {
  Dice dice(seed);
  const int per_node = dice.among({1, 1, 2});
  return scenario_from(
      "{model: {hidden: 2048, heads: 16, ffn: 5632}, cluster: {gpu: {memory: 40GB, tflops: 312, "
      "memory_bandwidth: 1555GB/s}}, training: {seq_len: "
      "2048}}",
      Sets{fmt::format("model.layers={}", dice.between(4, 5)),
           fmt::format("model.vocab={}", dice.among({8000, 32000})),
           fmt::format("cluster.gpus_per_node={}", per_node),
           fmt::format("cluster.nodes={}", per_node == 1 ? dice.between(3, 5) : dice.between(2, 3)),
           fmt::format("cluster.gpu.memory={}GB", dice.among({7, 8, 10, 40})),
           fmt::format("cluster.inter_node.bandwidth={}GB/s", dice.among({2, 10, 50})),
           fmt::format("training.global_batch={}", dice.among({4, 7, 12, 24})),
           fmt::format("training.overlap.dp={}", dice.one_in(2)),
           fmt::format("policies=[{{name: p, redundancy: {}}}]",
                       dice.among({"none", "none", "vanilla", "double"}))} +
          sets);
}

plan::PlanReport plan_of(const scenario::Scenario& scenario, int count = 1, const planner::Pins& pins = {}) {
  return plan::report_plan(scenario, &scenario.policies.front(), scenario.job.workload.cluster.nodes, pins,
                           count);
}

const Sets unsized{"layout=null", "training.global_batch=16"};

}  // namespace

TEST_CASE("The search comes within 1% of simulating every layout", "[search][property]") {
  const char* seeds = std::getenv("ELSIM_TEST_SEEDS");
  int compared = 0;
  std::vector<int> all_seeds = numbers_below(seeds != nullptr ? std::stoi(seeds) : 10);
  // Forecasts miss the best layouts of these: a wide stage in the middle, another ZeRO stage together with
  // another micro-batch, a stage cut in two, and stages of unequal dp.
  all_seeds.insert(all_seeds.end(), {40, 68, 73, 148});
  for (const int seed : all_seeds) {
    const scenario::Scenario scenario = small_case(seed);
    const Exhaustive all(scenario.job, &scenario.policies.front());
    const plan::PlanReport plan = plan_of(scenario, 10);
    CAPTURE(seed, all.simulated);
    if (!all.best) continue;
    INFO("best " << output::layout_json(scenario.job.workload, all.best->layout).dump());
    REQUIRE_FALSE(plan.layouts.empty());
    INFO("found " << output::layout_json(scenario.job.workload, plan.layouts.front().layout).dump());
    CHECK(plan.layouts.front().step / all.best->step <= 1.01);
    ++compared;
  }
  CHECK(compared >= 8);
}

TEST_CASE("The search comes within 1% of simulating every layout where a policy's traffic fills the links",
          "[search][property]") {
  const char* seeds = std::getenv("ELSIM_TEST_SEEDS");
  int compared = 0;
  for (int seed = 0; seed < (seeds != nullptr ? std::stoi(seeds) : 14); ++seed) {
    Dice dice(seed + 1000);
    const Sets sets{
        fmt::format("policies.p.redundancy={{kind: {}, {}}}", dice.among({"vanilla", "double"}),
                    dice.among({"send_every: 1", "send_every: 2", "payload: state, send_every: 1 step"})),
        fmt::format("cluster.inter_node.bandwidth={}GB/s", dice.among({1, 2, 5})), "cluster.gpu.memory=40GB"};
    const scenario::Scenario scenario = small_case(seed, sets);
    const Exhaustive all(scenario.job, &scenario.policies.front());
    CAPTURE(seed, sets, all.simulated);
    if (!all.best) continue;

    const plan::PlanReport plan = plan_of(scenario, 1);
    INFO("best " << output::layout_json(scenario.job.workload, all.best->layout).dump());
    INFO("found " << output::layout_json(scenario.job.workload, plan.layouts.at(0).layout).dump());
    CHECK(plan.layouts.front().step / all.best->step <= 1.01);
    ++compared;
  }
  CHECK(compared >= 8);
}

TEST_CASE("Where gradient sends fill the links, no other micro-batch size beats that of a replanned job",
          "[search]") {
  // On seven nodes a replica has up to 37 sequences, which no power of two cuts evenly.
  const scenario::Scenario scenario = scenario_from(R"(model: gpt-2
cluster: {gpu: v100-16gb, gpus_per_node: 1, nodes: 8, inter_node: {bandwidth: 10Gbps}}
training: {seq_len: 1024, global_batch: 256, precision: fp16, flash_attention: false}
policies: [{name: p, redundancy: {kind: vanilla, send_every: 1}}]
)",
                                                    {});
  planner::StepCache steps(scenario.job, Fidelity::jump);
  planner::LayoutEvaluator evaluator(steps, &scenario.policies.front());
  const Seconds replanned = evaluator.step_time(evaluator.fastest(7).value());
  for (int size = 1; size <= 37; ++size) {
    CAPTURE(size);
    planner::SearchSpace space = planner::space_within(7, scenario.job.options, true);
    space.pins.micro_batch = size;
    for (const planner::RankedLayout& other : evaluator.rank(space).leaders)
      CHECK(replanned / other.step <= 1.01);
  }
}

TEST_CASE("Where traffic fills the links, the search comes within 1% of one that is pinned to the best sizes",
          "[search]") {
  const Sets small{"model=gpt-2", "cluster={gpu: v100-16gb, gpus_per_node: 1}",
                   "training={seq_len: 1024, global_batch: 256, precision: fp16, flash_attention: false}"};
  const std::vector<std::pair<Sets, planner::Pins>> cases{
      // A large snapshot hides behind the passes.
      {small + Sets{"cluster.nodes=7", "cluster.inter_node.bandwidth=25Gbps",
                    "policies.p.redundancy={kind: vanilla, payload: state, send_every: 1 step}"},
       {.pp = 1, .zero = 0}},
      // The best layout beats its bound.
      {small + Sets{"cluster.nodes=10", "cluster.inter_node.bandwidth=10Gbps",
                    "policies.p.redundancy={kind: vanilla, send_every: 2}"},
       {.pp = 1, .micro_batch = 7}},
      // Over a hundred layouts have a better forecast than the best one.
      {{"model=llama-2-7b",
        "cluster={gpu: a100-80gb, nodes: 11, gpus_per_node: 4, inter_node: {bandwidth: 100Gbps}}",
        "training={seq_len: 4096, global_batch: 128}",
        "policies.p.redundancy={kind: double, payload: state, send_every: 1 step}"},
       {.pp = 4, .dp = 4, .zero = 1, .micro_batch = 1, .chunks = 2}}};
  for (const auto& [sets, pins] : cases) {
    CAPTURE(sets);
    const scenario::Scenario scenario = scenario_from("{policies: [{name: p}]}", sets);
    CHECK(plan_of(scenario).layouts.at(0).step / plan_of(scenario, 1, pins).layouts.at(0).step <= 1.01);
  }
}

TEST_CASE("The search finds that slower stages at the front hide part of the bubble", "[search]") {
  // Six stages of 2, 2, 1, 1, 1 and 1 layers beat five stages, although the slowest stage is no faster.
  const scenario::Scenario scenario = plain({"layout=null", "model.layers=8", "training.global_batch=12",
                                             "cluster.nodes=7", "cluster.inter_node.bandwidth=0.01GB/s"});
  const planner::Pins pins{.chunks = 1};
  CHECK(plan_of(scenario, 1, pins).layouts.at(0).step == plan_of(scenario, 100, pins).layouts.at(0).step);
}

TEST_CASE("A planned layout comes with the pinned nodes that it was timed on", "[search]") {
  const scenario::Scenario scenario = plain({"layout.placement=[0, 2, 1, 3]", "training.global_batch=16"});
  const output::Json plan = output::Json::parse(plan::plan_json(scenario, plan_of(scenario)));
  CHECK(plan["layouts"][0]["layout"]["placement"] == output::Json{0, 2, 1, 3});
}

TEST_CASE("Nodes stay idle where that is faster", "[search]") {
  // A batch of two sequences leaves no work for a third replica, and a second stage would need 1,000 s to
  // receive an activation.
  const plan::PlanReport plan =
      plan_of(plain({"layout=null", "model.per_layer.output=50TB", "cluster.gpu.memory=1PB"}));
  CHECK(to_text(plan.layouts.at(0).layout) == "tp 1 x pp 1 x dp 2");
  CHECK(plan.layouts.at(0).step.value == exactly(12 + 8e9 / 50e9));
}

TEST_CASE("Stages of different width use all GPUs where uniform stages cannot", "[search]") {
  const scenario::Scenario scenario = scenario_from(
      "{model: llama-2-70b, cluster: {gpu: h100-80gb, nodes: 7}, training: {global_batch: 128}}");
  planner::StepCache steps(scenario.job, Fidelity::jump);
  planner::LayoutEvaluator evaluator(steps, nullptr);
  planner::SearchSpace space{.nodes = 7, .pins = {.tp = 4, .pp = 4, .cp = 1, .zero = 1, .chunks = 1}};
  const planner::RankedLayout uneven = evaluator.rank(space).leaders.at(0);
  space.uneven = false;
  const planner::RankedLayout rectangle = evaluator.rank(space).leaders.at(0);
  CHECK(rectangle.layout.gpus() == 48);
  CHECK(uneven.layout.gpus() == 56);
  CHECK(uneven.step / rectangle.step < 0.9);
}

TEST_CASE("The stage with a heavy head gets fewer layers", "[search]") {
  const scenario::Scenario scenario =
      scenario_from("{model: gemma-2-9b, cluster: {gpu: h100-80gb, nodes: 4, gpus_per_node: 1}}");
  const Layout layout = plan_of(scenario, 1, {.pp = 4, .chunks = 1}).layouts.at(0).layout;
  // The head has as many weights as 4.6 layers.
  CHECK(layers_of(*scenario.job.workload.model, layout.stages()[3]) <= 8);
}

TEST_CASE("A policy's buffers count against the memory limit", "[search]") {
  const Sets tight = unsized + Sets{"cluster.gpu.memory=19GB"};
  CHECK_FALSE(plan_of(plain(tight)).layouts.empty());
  const plan::PlanReport protected_plan = plan_of(plain(tight + Sets{"policies.p.redundancy=vanilla"}));
  CHECK(protected_plan.layouts.empty());
  // Each GPU needs 16 GB for its state and two buffers of 2 GB.
  CHECK_THAT(protected_plan.reason.value(),
             ContainsSubstring("needs 20 GB") && ContainsSubstring("1 GB more"));
}

TEST_CASE("Pinned values hold in every layout, and an impossible pin is explained", "[search]") {
  const scenario::Scenario scenario = scenario_from(
      "{model: llama-3.1-8b, cluster: {gpu: h100-80gb, nodes: 3}, training: {global_batch: 24}}");
  const plan::PlanReport plan = plan_of(scenario, 4, {.tp = 4, .zero = 2, .recompute = Recompute::full});
  REQUIRE(plan.layouts.size() == 4);
  for (const plan::RatedLayout& rated : plan.layouts) {
    CHECK(rated.layout.options.zero == 2);
    for (const Stage& stage : rated.layout.stages())
      CHECK((stage.tp == 4 && stage.recompute == Recompute::full));
  }
  CHECK_THAT(plan_of(scenario, 1, {.tp = 3}).reason.value(), ContainsSubstring("heads"));
  CHECK_THAT(plan_of(scenario, 1, {.pp = 25}).reason.value(), ContainsSubstring("24 GPUs"));
}

TEST_CASE("The layouts near a given one include fewer replicas and fewer stages", "[search]") {
  const scenario::Scenario scenario = plain(
      {"cluster.nodes=8", "model.layers=12", "training.global_batch=16", "layout={pp: 4, dp: 2, zero: 1}"});
  const planner::JobSpec& job = scenario.job;
  planner::StepCache steps(job, Fidelity::jump);
  planner::LayoutEvaluator evaluator(steps, nullptr);
  std::vector<std::string> found;
  for (const planner::RankedLayout& near :
       planner::layouts_near(job.workload, planner::space_within(7, job.options, false), job.layout.value(),
                             [&](const Layout& layout, Bytes) { return evaluator.step_time(layout); })) {
    CHECK(near.layout.options.zero == 1);
    found.push_back(to_text(near.layout));
  }
  CHECK_THAT(found, Catch::Matchers::VectorContains<std::string>("tp 1 x pp 4 x dp 1"));
  CHECK_THAT(found, Catch::Matchers::VectorContains<std::string>("tp 1 x pp 3 x dp 2"));
}

TEST_CASE("Each layout that plan prints is valid in a scenario, and gives the same step and memory there",
          "[search][cli]") {
  const Scratch scratch;
  const std::string file = scratch.write(
      "s.yaml",
      GENERATE("{model: llama-2-70b, cluster: {gpu: h100-80gb, nodes: 7}, training: {global_batch: 32}}",
               "{model: qwen3-30b-a3b, cluster: {gpu: a100-80gb, nodes: 3}, training: {global_batch: 24}}",
               "{model: gpt-2, cluster: {gpu: v100-16gb, nodes: 5, gpus_per_node: 1}, training: {seq_len: "
               "1024, global_batch: 64}}"));
  const output::Json plan = output::Json::parse(elsim({"plan", file, "--policy", "vanilla", "--json"}).out);
  REQUIRE(plan["layouts"].size() == 10);
  double before = 0;
  for (const output::Json& listed : plan["layouts"]) {
    const output::Json step = output::Json::parse(
        elsim({"step", file, "--policy", "vanilla", "--json", "--set", "layout=" + listed["layout"].dump()})
            .out);
    CHECK(step["step_s"] == listed["step_s"]);
    CHECK(step["fits"] == true);
    double peak = 0;
    for (const output::Json& stage : step["stages"])
      peak = std::max(peak, stage["memory"]["total_bytes"].get<double>());
    CHECK(peak == listed["peak_gpu_bytes"].get<double>());
    CHECK(std::exchange(before, listed["step_s"].get<double>()) <= listed["step_s"].get<double>());
  }
}

TEST_CASE("plan keeps what a layout without sizes states, and refuses a key that it cannot fix",
          "[search][cli]") {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml",
                                         "{model: llama-2-7b, cluster: {nodes: 2}, training: {global_batch: "
                                         "16}, layout: {zero: 2, cp: 1, schedule: 1f1b}}");
  const output::Json plan =
      output::Json::parse(elsim({"plan", file, "--json", "--top", "3", "--fix", "micro_batch=2"}).out);
  REQUIRE(plan["layouts"].size() == 3);
  for (const output::Json& listed : plan["layouts"]) {
    const output::Json& layout = listed["layout"];
    CHECK(output::Json{layout["zero"], layout["cp"], layout["chunks"], layout["micro_batch"]} ==
          output::Json{2, 1, 1, 2});
  }
  const Reply reply = elsim({"plan", file, "--fix", "microbatch=2"});
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, ContainsSubstring("micro_batch"));
}

}  // namespace elsim::test
