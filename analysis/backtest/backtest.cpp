#include "analysis/backtest/backtest.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/words.hpp"
#include "analysis/study/point.hpp"

namespace elsim::backtest {
namespace {

// Slurm warns a job before it takes the nodes. The history does not say how early, so elsim's usual notice is
// assumed.
constexpr Time eviction_notice = std::chrono::minutes(2);

std::string seconds_yaml(Time time) {
  return fmt::format("{:.3f}s", to_seconds(std::max(time, Time{})).value);
}

Seconds mean_stop(const Cause& cause) { return (cause.queued + cause.idle) / std::max(cause.count, 1); }

/// Returns the median stop after a failure, or the shorter of the two middle ones. Unlike the mean, it is not
/// set by one night in which nobody submitted the job again.
Seconds median_stop(const std::vector<scenario::Attempt>& attempts) {
  std::vector<Time> stops;
  for (auto ended = attempts.begin(), next = ended + 1; next != attempts.end(); ended = next++) {
    const Ending ending = ending_of(ended->state);
    if (ending == Ending::node_failure || ending == Ending::crash) stops.push_back(next->start - ended->end);
  }
  std::ranges::sort(stops);
  return stops.empty() ? Seconds{} : to_seconds(stops[(stops.size() - 1) / 2]);
}

}  // namespace

Ending ending_of(const std::string& state) {
  static const std::map<std::string, Ending> endings{
      {"NODE_FAIL", Ending::node_failure}, {"BOOT_FAIL", Ending::node_failure},
      {"FAILED", Ending::crash},           {"OUT_OF_MEMORY", Ending::crash},
      {"OUT_OF_ME", Ending::crash},        {"PREEMPTED", Ending::eviction},
      {"TIMEOUT", Ending::eviction},       {"DEADLINE", Ending::eviction},
      {"REQUEUED", Ending::eviction}};
  return endings.contains(state) ? endings.at(state) : Ending::planned;
}

Cause Account::total(std::initializer_list<Ending> endings) const {
  Cause sum;
  for (const Cause& cause : causes) {
    if (std::ranges::count(endings, ending_of(cause.state)) > 0)
      sum = {"", sum.count + cause.count, sum.queued + cause.queued, sum.idle + cause.idle};
  }
  return sum;
}

Account account_of(scenario::JobHistory history) {
  Account account{std::move(history)};
  const std::vector<scenario::Attempt>& attempts = account.history.attempts;
  account.span = to_seconds(attempts.back().end - attempts.front().submitted);
  account.queued = to_seconds(attempts.front().start - attempts.front().submitted);
  for (const scenario::Attempt& attempt : attempts)
    account.running += to_seconds(attempt.end - attempt.start);
  for (auto ended = attempts.begin(), next = ended + 1; next != attempts.end(); ended = next++) {
    auto cause = std::ranges::find(account.causes, ended->state, &Cause::state);
    if (cause == account.causes.end()) cause = account.causes.insert(cause, {ended->state});
    // An attempt may have been submitted ahead, to wait for the one before it.
    const Time queued_from = std::max(next->submitted, ended->end);
    ++cause->count;
    cause->idle += to_seconds(queued_from - ended->end);
    cause->queued += to_seconds(next->start - queued_from);
    account.queued += to_seconds(next->start - queued_from);
  }
  return account;
}

std::vector<scenario::Override> replay_of(const Account& account, const scenario::Scenario& scenario) {
  const Cluster& cluster = scenario.job.workload.cluster;
  const policy::RecoverySpec& recovery = scenario.policies.front().recovery;
  // A real stop includes the restart, which the replay adds by itself.
  const Time restart =
      to_time(recovery.time(policy::Rung::restart, {cluster.nodes, cluster.nodes * cluster.gpus_per_node}));
  const std::vector<scenario::Attempt>& attempts = account.history.attempts;
  std::vector<int> all(cluster.all_nodes());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::string> events;
  for (auto ended = attempts.begin(), next = ended + 1; next != attempts.end(); ended = next++) {
    const Time at = ended->end - attempts.front().start;
    const std::string away = seconds_yaml(next->start - ended->end - restart);
    const std::size_t node = events.size() % cluster.nodes;
    const Time notice = std::min(eviction_notice, ended->end - ended->start);
    const std::array kinds{fmt::format("fail: [{}], repair: {}", node, away),
                           fmt::format("crash: [{}]", node),
                           fmt::format("preempt: [{}], notice: {}, repair: {}", fmt::join(all, ", "),
                                       seconds_yaml(notice), away),
                           "maintain: " + away};
    const Ending ending = ending_of(ended->state);
    events.push_back(fmt::format("{{at: {}, {}}}",
                                 seconds_yaml(at - (ending == Ending::eviction ? notice : Time{})),
                                 kinds.at(static_cast<std::size_t>(ending))));
  }
  const std::string& origin = account.history.name;
  return {{"failures=null", origin},
          {fmt::format("until={{time: {}}}", seconds_yaml(to_time(account.replayed()))), origin},
          {fmt::format("events=[{}]", fmt::join(events, ", ")), origin}};
}

output::Json fitted_sections(const Account& account, int nodes, const scenario::Scenario& scenario) {
  using output::time_yaml;
  const Cause lost = account.total({Ending::node_failure});
  const Cause crashed = account.total({Ending::crash});
  const Cause evicted = account.total({Ending::eviction});
  const Cause planned = account.total({Ending::planned});
  const Cause failed = account.total({Ending::node_failure, Ending::crash});
  const Seconds restart = median_stop(account.history.attempts);
  const auto away = [&](const Cause& cause) { return std::max(mean_stop(cause) - restart, Seconds{}); };
  output::Json fit = output::Json::object();
  if (lost.count > 0) {
    fit["failures"]["node_mtbf"] = time_yaml(account.running * nodes / lost.count);
    fit["failures"]["repair"] = time_yaml(away(lost));
  }
  if (crashed.count > 0)
    fit["failures"]["software"]["node_mtbf"] = time_yaml(account.running * nodes / crashed.count);
  if (evicted.count > 0) {
    fit["failures"]["bursts"] = {{"node_mtbf", time_yaml(account.running / evicted.count)},
                                 {"size", nodes},
                                 {"notice", time_yaml(to_seconds(eviction_notice))},
                                 {"repair", time_yaml(away(evicted))}};
  }
  if (planned.count > 0)
    fit["failures"]["maintenance"] = {{"every", time_yaml(account.replayed() / planned.count)},
                                      {"for", time_yaml(away(planned))}};
  if (failed.count == 0) return fit;
  fit["recovery"]["restart"] = time_yaml(restart);
  const output::Json stack = output::Json::parse(study::about(scenario).resolved)["recovery"]["stack"];
  if (stack != "none") fit["recovery"]["stack"] = stack;
  return fit;
}

}  // namespace elsim::backtest
