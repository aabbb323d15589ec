#include "analysis/validate/recovery_checks.hpp"

#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check_files.hpp"
#include "sim/faults/daly.hpp"
#include "sim/job/job.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::validate {
namespace {

using Checks = std::vector<RecoveryCheck>;

scenario::Scenario check_scenario(const char* yaml, const std::vector<std::string>& sets = {}) {
  std::vector<scenario::Override> overrides;
  overrides.reserve(sets.size());
  for (const std::string& set : sets) overrides.push_back({set, "validate"});
  return scenario::read_scenario(scenario::parse_yaml(yaml, "presets/checks"), "check", overrides);
}

job::Outcome first_run(const scenario::Scenario& scenario, std::size_t policy = 0) {
  planner::StepCache step_cache(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(step_cache, scenario.policies[policy]);
  if (const std::optional<std::string> obstacle = plans.layouts().obstacle())
    throw std::logic_error(*obstacle);
  return job::run_job(plans, 0);
}

/// Counts the losses of two and of three nodes that a ring of 16 stages survives. A stage is lost under
/// `vanilla` if its holder fails too, under `double` if both neighbours do, and in a group of two if its
/// partner does.
void count_survivals(Checks& checks) {
  const scenario::Scenario scenario = check_scenario(embedded::survival);
  const Placement placement(scenario.job.workload, scenario.job.layout.value_or(Layout{}));
  const std::array<std::array<int, 2>, 3> counted{{{104, 352}, {120, 544}, {112, 448}}};
  for (std::size_t i = 0; i < counted.size(); ++i) {
    const ReplicationPlan replication = scenario.policies[i].replicate(placement);
    const state::StateStore whole(scenario.job.workload, state::share(live_shards(placement)),
                                  state::share(replicated_shards(placement, replication)));
    std::array<int, 2> survived{};
    for (unsigned lost = 0; lost < 1U << 16U; ++lost) {
      if (std::popcount(lost) != 2 && std::popcount(lost) != 3) continue;
      state::StateStore store = whole;
      for (unsigned left = lost; left != 0; left &= left - 1) store.lose(std::countr_zero(left));
      survived[std::popcount(lost) - 2] += store.newest(replication).in_memory() ? 1 : 0;
    }
    for (const int size : {0, 1}) {
      checks.push_back({"survival",
                        scenario.policies[i].name + (size == 0 ? ", of 120 pairs" : ", of 560 triples"),
                        static_cast<double>(counted[i][size]), static_cast<double>(survived[size]), 0});
    }
  }
}

/// Compares the goodput of checkpointing, and its best interval, with Daly's closed forms.
void check_daly(Checks& checks) {
  constexpr double mtbf = 11135;
  constexpr double step = 6;
  const auto goodput = [](double work, double write, double restart) {
    const std::vector sets{fmt::format("policies.p.checkpoint.every={}s", work),
                           fmt::format("policies.p.checkpoint.write_time={}s", write),
                           fmt::format("recovery.restart={}s", restart)};
    return first_run(check_scenario(embedded::daly, sets)).goodput();
  };
  for (const auto& [work, write, restart] : {std::array{1116.0, 60.0, 600.0}, std::array{210.0, 2.0, 60.0}}) {
    checks.push_back({"checkpoints", fmt::format("goodput, {} s every {} s", write, work),
                      work / (mtbf * std::exp(restart / mtbf) * std::expm1((work + write) / mtbf)),
                      goodput(work, write, restart), 0.005});
  }
  // Try intervals a factor of 1.41 apart, on a grid that does not contain Daly's interval itself.
  std::pair<double, double> best;
  for (const double steps : {90, 127, 180, 255, 360})
    best = std::max(best, {goodput(steps * step, 60, 600), steps * step});
  checks.push_back({"checkpoints", "best interval (s)",
                    faults::daly_interval(Seconds{60}, Seconds{mtbf}).value, best.second, 0.19});
}

/// Returns the goodput of the scenario's policy over all of its runs, which must be equally long.
double mean_goodput(const scenario::Scenario& scenario) {
  planner::StepCache step_cache(scenario.job, Fidelity::jump);
  recovery::PlanCache plans(step_cache, scenario.policies.front());
  return sum_of(numbers_below(scenario.runs), [&](int run) { return job::run_job(plans, run).goodput(); }) /
         scenario.runs;
}

void reproduce_large_jobs(Checks& checks) {
  checks.push_back({"whole runs, measured", "ByteRobust's goodput", 0.97,
                    mean_goodput(check_scenario(embedded::byterobust))});
  for (const std::string stack : {"plain", "tuned"}) {
    checks.push_back({"whole runs, measured", "Llama 3's goodput (at least), " + stack, 0.9,
                      mean_goodput(check_scenario(embedded::llama3, {"recovery.stack=" + stack}))});
  }
}

/// Both experiments killed a random replica group at fixed intervals.
void reproduce_torchft(Checks& checks) {
  struct Published {
    int every;   // seconds between failures
    int length;  // seconds
    double steps;
    double groups;
    double efficiency;
  };
  for (const auto& [every, length, steps, groups, efficiency] :
       {Published{60, 68114, 5145, 29.6, 0.812}, Published{15, 13728, 268, 18.9, 0.134}}) {
    faults::RandomStream victims(1);
    std::vector<std::string> events;
    for (int at = every; at < length; at += every)
      events.push_back(fmt::format("{{at: {}s, crash: {}}}", at, victims() % 30));
    const scenario::Scenario scenario = check_scenario(
        embedded::torchft,
        {fmt::format("events=[{}]", fmt::join(events, ",")), fmt::format("until={{time: {}s}}", length)});
    const job::Outcome run = first_run(scenario);
    const std::string group = fmt::format("torchft, measured, a failure every {} s", every);
    const auto kept = static_cast<double>(run.steps);
    checks.push_back({group, "steps committed", steps, kept});
    checks.push_back({group, "groups in a step", groups,
                      run.tokens / std::max(kept, 1.0) / scenario.job.workload.training.seq_len});
    checks.push_back({group, "efficiency", efficiency, run.goodput()});
  }
}

void reproduce_oobleck(Checks& checks) {
  struct Published {
    const char* every;
    int seconds;
    std::array<double, 3> samples_per_second;  // in the order of the scenario's policies
  };
  const std::array<Published, 3> table{
      {{"6 h", 21600, {287, 260, 77}}, {"1 h", 3600, {286, 246, 76}}, {"10 min", 600, {282, 174, 70}}}};
  constexpr int failures = 15;
  double unit = 0;
  for (const auto& [every, seconds, published] : table) {
    std::vector<std::string> events;
    events.reserve(failures);
    // 7 and 30 have no common factor, so this scatters the victims over all stages and replicas.
    for (int i = 1; i <= failures; ++i)
      events.push_back(fmt::format("{{at: {}s, fail: [{}]}}", i * seconds, i * 7 % 30));
    const scenario::Scenario scenario =
        check_scenario(embedded::oobleck, {fmt::format("events=[{}]", fmt::join(events, ",")),
                                           fmt::format("until={{time: {}s}}", (failures + 1) * seconds)});
    for (std::size_t policy = 0; policy < published.size(); ++policy) {
      const double goodput = first_run(scenario, policy).goodput();
      if (unit == 0) unit = goodput;
      checks.push_back({"throughput over oobleck's at 6 h",
                        fmt::format("{}, a failure every {}", scenario.policies[policy].name, every),
                        published[policy] / table[0].samples_per_second[0], goodput / unit});
    }
  }
}

}  // namespace

std::vector<RecoveryCheck> check_recoveries() {
  Checks checks;
  count_survivals(checks);
  check_daly(checks);
  reproduce_large_jobs(checks);
  reproduce_torchft(checks);
  reproduce_oobleck(checks);
  return checks;
}

}  // namespace elsim::validate
