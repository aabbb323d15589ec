// Builds the terminal output and the JSON document of `elsim backtest`.

#include <fmt/format.h>

#include "analysis/backtest/backtest.hpp"
#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"
#include "analysis/study/verdict.hpp"

namespace elsim::backtest {
namespace {

const Cluster& cluster_of(const Backtest& backtest) { return backtest.scenario->job.workload.cluster; }

int real_nodes(const Backtest& backtest) {
  const int stated = std::ranges::max(backtest.account.history.attempts, {}, &scenario::Attempt::nodes).nodes;
  return stated > 0 ? stated : cluster_of(backtest).nodes;
}

double price_of(const Backtest& backtest, Seconds time) {
  const Cluster& cluster = cluster_of(backtest);
  return time.value / 3600 * cluster.all_nodes() * cluster.gpus_per_node * cluster.price_per_gpu_hour;
}

/// Returns the training time that the policy gains over the scenario's first, if both can start.
std::optional<Seconds> saved_by(const Backtest& backtest, const study::PolicyRuns& policy) {
  const study::PolicyRuns& first = backtest.comparison->policies.front();
  if (policy.runs.empty() || first.runs.empty()) return std::nullopt;
  return Seconds{policy.lead_over(first, Phase::useful).value};
}

/// The first policy's replay beside what really happened.
struct Replay {
  Seconds real_stopped;
  Seconds stopped;
  double steps = 0;
};

std::optional<Replay> replay_in(const Backtest& backtest) {
  const study::PolicyRuns& first = backtest.comparison->policies.front();
  if (first.runs.empty()) return std::nullopt;
  return Replay{backtest.account.replayed() - backtest.account.running,
                Seconds{first.mean("downtime_s").value}, first.mean("steps").value};
}

std::string history_table(const Backtest& backtest) {
  const Account& account = backtest.account;
  output::Table rows{{"interrupted by", "times", "not submitted", "queued", "lost"}};
  const auto add = [&](const std::string& name, const Cause& cause) {
    rows.push_back({name, std::to_string(cause.count), to_text(cause.idle), to_text(cause.queued),
                    to_text(cause.idle + cause.queued)});
  };
  for (const Cause& cause : account.causes) add(cause.state, cause);
  add("all", account.total({Ending::node_failure, Ending::crash, Ending::eviction, Ending::planned}));
  return fmt::format("{}: {} on {} in {}, of which the job had nodes for {:.1f}%\n\n{}\n",
                     account.history.name,
                     output::counted(static_cast<double>(account.history.attempts.size()), "attempt"),
                     output::counted(real_nodes(backtest), "node"), to_text(account.span),
                     100 * (account.running / account.span), output::format_table(rows));
}

std::string replay_text(const Backtest& backtest) {
  const std::optional<Replay> replay = replay_in(backtest);
  if (!replay) return "";
  const study::PolicyRuns& first = backtest.comparison->policies.front();
  std::string text =
      fmt::format("The real job stood still for {} between its attempts, and {} does for {} in the replay.\n",
                  to_text(replay->real_stopped), first.name, to_text(replay->stopped));
  if (const Cause crashes = backtest.account.total({Ending::crash}); crashes.count > 0) {
    text += fmt::format(
        "After crashes, the real job took {} to come back, while the replay takes the scenario's own "
        "times.\n",
        to_text(crashes.idle + crashes.queued));
  }
  if (backtest.real_steps) {
    text +=
        fmt::format("It made {:.0f} steps, and the replay makes {:.0f} ({:+.1f}%).\n", *backtest.real_steps,
                    replay->steps, 100 * (replay->steps / *backtest.real_steps - 1));
  }
  return text +
         fmt::format(
             "A history does not show lost work and checkpoints, for which the replay adds {} and {}.\n\n",
             first.mean_time(Phase::lost_work), first.mean_time(Phase::checkpoint));
}

std::string savings_table(const Backtest& backtest) {
  const bool is_priced = cluster_of(backtest).price_per_gpu_hour > 0;
  output::Table rows{{"policy", "goodput", "downtime", "lost work", "hours saved",
                      is_priced ? "money saved" : "GPU-hours saved"}};
  for (const study::PolicyRuns& policy : backtest.comparison->policies) {
    const std::optional<Seconds> saved = saved_by(backtest, policy);
    if (!saved) continue;
    const double gpu_hours =
        saved->value / 3600 * cluster_of(backtest).all_nodes() * cluster_of(backtest).gpus_per_node;
    rows.push_back({policy.name, to_text("goodput", policy.mean("goodput")), policy.mean_time("downtime_s"),
                    policy.mean_time(Phase::lost_work), fmt::format("{:+.1f}", saved->value / 3600),
                    fmt::format("{:+.0f}", is_priced ? price_of(backtest, *saved) : gpu_hours)});
  }
  return output::format_table(rows) + '\n';
}

output::Json history_json(const Backtest& backtest) {
  const Account& account = backtest.account;
  const std::vector<scenario::Attempt>& attempts = account.history.attempts;
  output::Json json{{"name", account.history.name},
                    {"nodes", real_nodes(backtest)},
                    {"span_s", account.span.value},
                    {"attempts", attempts.size()},
                    {"interruptions", attempts.size() - 1},
                    {"failures", account.total({Ending::node_failure, Ending::crash}).count},
                    {"running_s", account.running.value},
                    {"queued_s", account.queued.value},
                    {"neither_s", (account.span - account.running - account.queued).value},
                    {"by_state", output::Json::object()},
                    {"causes", output::Json::array()}};
  for (const scenario::Attempt& attempt : attempts)
    json["by_state"][attempt.state] = json["by_state"].value(attempt.state, 0) + 1;
  for (const Cause& cause : account.causes) {
    json["causes"].push_back({{"state", cause.state},
                              {"count", cause.count},
                              {"queued_s", cause.queued.value},
                              {"neither_s", cause.idle.value},
                              {"cost", price_of(backtest, cause.queued + cause.idle)}});
  }
  return json;
}

}  // namespace

std::string backtest_tables(const Backtest& backtest) {
  std::string text = history_table(backtest) + replay_text(backtest) + savings_table(backtest);
  for (const std::string& note : run::policy_notes(*backtest.comparison)) text += note + '\n';
  text += fmt::format("Verdict: {}.\n", study::verdict_of(*backtest.comparison).text);
  const output::Json fit = fitted_sections(backtest.account, real_nodes(backtest), *backtest.scenario);
  if (fit.empty()) return text;
  return text +
         fmt::format("\n# Fitted to {}. The restart is the median stop after a failure.\n",
                     output::counted(static_cast<double>(backtest.account.history.attempts.size() - 1),
                                     "interruption")) +
         scenario::yaml_text(scenario::parse_yaml(fit.dump(), "the fit"));
}

std::string backtest_json(const Backtest& backtest, const study::ScenarioInfo& about) {
  output::Json json{{"history", history_json(backtest)}, {"replay", nullptr}};
  if (const std::optional<Replay> replay = replay_in(backtest)) {
    json["replay"] = {{"policy", backtest.comparison->policies.front().name},
                      {"real_downtime_s", replay->real_stopped.value},
                      {"downtime_s", replay->stopped.value},
                      {"real_steps", output::or_null(backtest.real_steps)},
                      {"steps", replay->steps}};
  }
  json["fitted"] = fitted_sections(backtest.account, real_nodes(backtest), *backtest.scenario);
  output::add_members(json, run::comparison_json(*backtest.comparison));
  for (std::size_t index = 0; const study::PolicyRuns& policy : backtest.comparison->policies) {
    const std::optional<Seconds> saved = saved_by(backtest, policy);
    output::Json& entry = json["policies"][index++];
    entry["saved_s"] = run::value_or_null(saved);
    entry["saved_cost"] = saved ? output::Json(price_of(backtest, *saved)) : output::Json();
  }
  return run::study_document(about, std::move(json));
}

}  // namespace elsim::backtest
