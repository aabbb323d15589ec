#include "analysis/advice/advice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/advice/sensitivity.hpp"
#include "analysis/caveats.hpp"
#include "analysis/verdict.hpp"
#include "analysis/words.hpp"
#include "sim/scenario/input_error.hpp"
#include "sim/scenario/write_yaml.hpp"

namespace elsim {
namespace {

constexpr double near_best_share = 0.99;
constexpr std::uint64_t seeds_apart = 1'000'003;  // far from the seeds that a user would try next
constexpr std::uint64_t seed_count = std::uint64_t{1} << 53;

AdviceLine line_through(SettingSearch& search, const Tuning& best, const std::string& key,
                        const std::vector<Tuning>& settings, const std::vector<std::string>& values) {
  const auto score_of = [&](const Tuning& setting) -> std::optional<Mean> {
    const std::optional<Series> series = search.result(setting, search.runs());
    return series ? std::optional(series->mean(advice_score)) : std::nullopt;
  };
  const double enough = near_best_share * score_of(best).value_or(Mean{}).value;
  AdviceLine line{key, values, settings};
  for (const Tuning& setting : settings) {
    const std::optional<Mean> score = score_of(setting);
    if (score && score->value >= enough) line.near_best.push_back(line.scores.size());
    line.scores.push_back(score);
  }
  return line;
}

std::vector<AdviceLine> lines_through(SettingSearch& search, const std::vector<Tuning>& finalists) {
  const Tuning& best = finalists.front();
  constexpr std::array knobs{Knob::send_every, Knob::checkpoint_every, Knob::on_failure, Knob::spares};
  std::vector<Tuning> all;
  for (const Knob knob : knobs) std::ranges::copy(search.line(best, knob), std::back_inserter(all));
  search.evaluate(all, search.runs());

  std::vector<std::string> values(finalists.size());
  std::ranges::transform(finalists, values.begin(), &Tuning::protection);
  std::vector lines{line_through(search, best, "redundancy", finalists, values)};
  for (const Knob knob : knobs) {
    const std::vector<Tuning> settings = search.line(best, knob);
    values.clear();
    for (const Tuning& setting : settings) values.push_back(setting[knob]);
    if (!values.empty()) lines.push_back(line_through(search, best, knob_name(knob), settings, values));
  }
  return lines;
}

/// Runs the rivals and the scenario's own policies.
void confirm(Advice& advice, Runner& runner, std::vector<Rival> rivals, const Override& seed, int runs) {
  rivals.push_back({"", {seed}});
  std::vector<Point> points;
  for (const Rival& rival : rivals) {
    const Scenario scenario = runner.source().read(rival.changes);
    points.push_back(
        point_of(scenario, rival.changes, Fidelity::jump, points.empty() ? Detail::story : Detail::figures));
    for (Case& each : points.back().cases) {
      each.name = rival.name.empty() ? "your " + each.name : rival.name;
      advice.spares.push_back(std::to_string(scenario.job.workload.cluster.spares));
    }
  }
  const bool random = points[0].random || points[1].random;
  if (!random) runs = 1;
  runner.run_each(points, runs);
  advice.fresh = {.runs = runs, .random = random};
  for (const Point& point : points)
    std::ranges::copy(compare(point, runner.records(), runs).policies,
                      std::back_inserter(advice.fresh.policies));
}

std::string evidence_for(const Advice& advice) {
  const std::optional<Mean> gain = advice.gain();
  if (!gain) return "Plain checkpointing does not fit";
  if (!advice.has_baseline) return "That is plain checkpointing, which nothing beat";
  const std::string text = fmt::format("Against plain checkpointing that is {} points", points_text(*gain));
  if (!advice.fresh.random) return text + " on the one history of failures that the advice rests on";
  return text +
         (advice.confirmed() ? ", confirmed on fresh seeds" : " on fresh seeds, which do not confirm a gain");
}

/// What the fresh seeds hold against the advice.
std::string reservations(const Advice& advice) {
  std::string text;
  if (advice.advised().stalled()) text += "; on fresh seeds it stalled";
  if (advice.advised().opening->lossy) text += "; it is lossy";
  const Series* ahead = nullptr;
  for (const Series& other : std::span(advice.fresh.policies).subspan(2)) {
    if (other.runs.empty() || other.opening->lossy || other.stalled()) continue;
    if (other.lead_over(advice.advised(), advice_score).low() <= 0) continue;
    if (ahead == nullptr || other.mean(advice_score).value > ahead->mean(advice_score).value) ahead = &other;
  }
  if (ahead != nullptr)
    text += fmt::format("; but {} did better still ({} points)", ahead->name,
                        points_text(ahead->lead_over(advice.advised(), advice_score)));
  if (const std::optional<std::string> gain = advice.advised().gain_by_losing()) text += "; but " + *gain;
  std::vector<const Series*> rivals;
  if (advice.has_baseline) rivals.push_back(&advice.plain());
  for (const Caveat& caveat : caveats_of({{advice.advised()}}, advice.advised(), rivals))
    text += ". " + caveat.text;
  return text;
}

}  // namespace

std::optional<Mean> Advice::gain() const {
  return plain().runs.empty() ? std::nullopt : std::optional(advised().lead_over(plain(), advice_score));
}

bool Advice::confirmed() const {
  const std::optional<Mean> lead = gain();
  return fresh.random && lead && lead->value > 0 && !is_tie(fresh, *lead) && !advised().stalled();
}

std::string Advice::verdict() const {
  const auto interval = [&](Knob knob) {
    return setting[knob] == "auto" ? "at the automatic interval" : "every " + setting[knob];
  };
  const std::string text =
      fmt::format("use redundancy {}{}, checkpoints {}, on_failure {} and {}. ", setting.protection(),
                  setting[Knob::send_every].empty() ? "" : " sent " + interval(Knob::send_every),
                  interval(Knob::checkpoint_every), setting[Knob::on_failure],
                  counted(std::stoi(setting[Knob::spares]), "spare"));
  return text + evidence_for(*this) + reservations(*this);
}

std::string Advice::yaml() const {
  const std::string policies = yaml_text(parse_yaml("policies: [" + policy_yaml + "]", "advice"));
  return changes_spares ? fmt::format("{}cluster: # beside its other keys\n  spares: {}\n", policies,
                                      setting[Knob::spares])
                        : policies;
}

Advice advise(Runner& runner, const Scenario& scenario, const AdviceOptions& options) {
  const SettingSpace space(scenario, options);
  SettingSearch search(runner, space);
  search.choose_runs(options.runs);
  const std::vector<Tuning> finalists = search.finalists();
  if (finalists.empty()) {
    throw InputError(
        fmt::format("{}: there is nothing to advise: no setting both fits in memory and runs to the end; "
                    "'elsim run' says why",
                    runner.source().file.string()));
  }
  const Tuning& best = finalists.front();
  const Scenario advised = runner.source().read(space.changes(best));
  Advice advice{.setting = best,
                .policy_yaml = space.policy_yaml(best),
                .changes_spares = best[Knob::spares] != space.plain()[Knob::spares],
                .scenario = about(advised),
                .search_runs = search.runs(),
                .lines = lines_through(search, finalists)};
  advice.attempts = search.attempts();

  const Tuning plain = search.baseline();
  const Override seed{fmt::format("seed={}", (scenario.job.seed + seeds_apart) % seed_count), "advise"};
  std::vector<Rival> rivals{{"advised", space.changes(best)}, {"plain checkpointing", space.changes(plain)}};
  if (finalists.size() > 1)
    rivals.push_back({"runner-up: " + finalists[1].protection(), space.changes(finalists[1])});
  for (Rival& rival : rivals) rival.changes.push_back(seed);
  confirm(advice, runner, rivals, seed, 2 * search.runs());
  advice.has_baseline = best != plain && advice.gain();
  advice.warnings = warnings_of({{advice.advised()}});
  for (const Policy& policy : scenario.policies) {
    if (policy.recovery == advised.policies.front().recovery) continue;
    advice.warnings.push_back(
        fmt::format("policy {} has recovery times of its own, and the settings that were tried have the "
                    "scenario's; if they hold for any policy, move them to the top-level recovery",
                    policy.name));
  }
  advice.sensitivities = sensitivities(runner, scenario, rivals, advice.has_baseline, search.runs());
  return advice;
}

}  // namespace elsim
