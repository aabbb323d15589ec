#include "analysis/advise/advice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/study/collect.hpp"
#include "analysis/study/verdict.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/document.hpp"

namespace elsim::advise {
namespace {

constexpr double near_best_share = 0.99;
// The offset of the confirmation seed, chosen to be far from the seeds that a user would try next.
constexpr std::uint64_t seeds_apart = 1'000'003;
constexpr std::uint64_t seed_count = std::uint64_t{1} << 53;

/// Returns the line with its `scores` and `near_best` filled in.
AdviceLine scored(CandidateSearch& search, const Candidate& best, AdviceLine line) {
  const double enough = near_best_share * search.score_beside(best, best).value_or(study::Mean{}).value;
  for (const Candidate& setting : line.settings) {
    const std::optional<study::Mean> score = search.score_beside(setting, best);
    if (score && score->value >= enough) line.near_best.push_back(line.scores.size());
    line.scores.push_back(score);
  }
  return line;
}

std::vector<AdviceLine> lines_through(CandidateSearch& search, const std::vector<Candidate>& finalists) {
  const Candidate& best = finalists.front();
  std::vector parameters{Parameter::send_every, Parameter::checkpoint_every, Parameter::on_failure,
                         Parameter::spares};
  parameters.insert(parameters.end(), optional_parameters.begin(), optional_parameters.end());
  std::vector<Candidate> all;
  for (const Parameter parameter : parameters)
    std::ranges::copy(search.line(best, parameter), std::back_inserter(all));
  search.evaluate(all, search.rough_runs());

  const std::vector protections = study::collect(finalists, &Candidate::protection);
  std::vector lines{scored(search, best, {"redundancy", protections, finalists})};
  for (const Parameter parameter : parameters) {
    const std::vector<Candidate> settings = search.line(best, parameter);
    const std::vector values = study::collect(
        settings, [&](const Candidate& each) { return each[parameter].empty() ? "none" : each[parameter]; });
    if (!values.empty() && values != std::vector<std::string>{"none"})
      lines.push_back(scored(search, best, {parameter_name(parameter), values, settings}));
  }
  return lines;
}

/// Runs the rivals and the scenario's own policies on the fresh seed, and stores the results in `advice`.
void confirm(Advice& advice, study::Runner& runner, std::vector<Rival> rivals, const scenario::Override& seed,
             int runs) {
  rivals.push_back({"", {seed}});
  std::vector<study::Point> points;
  for (const Rival& rival : rivals) {
    const scenario::Scenario scenario = runner.source().read(rival.changes);
    points.push_back(study::point_of(scenario, rival.changes, Fidelity::jump,
                                     points.empty() ? study::Detail::run_log : study::Detail::figures));
    for (study::Case& each : points.back().cases) {
      each.name = rival.name.empty() ? "your " + each.name : rival.name;
      advice.spares.push_back(scenario.job.workload.cluster.spares);
    }
  }
  const bool random = points[0].random || points[1].random;
  if (!random) runs = 1;
  runner.run_each(points, runs);
  advice.fresh = {.runs = runs, .random = random};
  for (const study::Point& point : points)
    std::ranges::copy(study::compare(point, runner.records(), runs).policies,
                      std::back_inserter(advice.fresh.policies));
}

std::string evidence_for(const Advice& advice) {
  const std::optional<study::Mean> gain = advice.gain();
  if (!gain) return "Plain checkpointing does not fit";
  if (!advice.has_baseline) return "That is plain checkpointing, which nothing beat";
  const std::string text =
      fmt::format("Against plain checkpointing that is {} points", study::points_text(*gain));
  if (!advice.fresh.random) return text + " on the one history of failures that the advice rests on";
  return text +
         (advice.confirmed() ? ", confirmed on fresh seeds" : " on fresh seeds, which do not confirm a gain");
}

/// Returns the clauses that qualify the verdict, such as a stall or a better rival on the fresh seeds.
std::string reservations(const Advice& advice) {
  std::string text;
  if (advice.advised().stalled()) text += "; on fresh seeds it stalled";
  if (advice.advised().start->lossy) text += "; it is lossy";
  const study::PolicyRuns* ahead = nullptr;
  for (const study::PolicyRuns& other : std::span(advice.fresh.policies).subspan(2)) {
    if (!other.can_win() || other.lead_over(advice.advised(), advice_score).low() <= 0) continue;
    if (ahead == nullptr || other.mean(advice_score).value > ahead->mean(advice_score).value) ahead = &other;
  }
  if (ahead != nullptr)
    text += fmt::format("; but {} did better still ({} points)", ahead->name,
                        study::points_text(ahead->lead_over(advice.advised(), advice_score)));
  if (const std::optional<std::string> gain = advice.advised().gain_by_losing()) text += "; but " + *gain;
  study::Rivals rivals;
  if (advice.has_baseline) rivals.push_back(&advice.plain());
  for (const study::Caveat& caveat : study::caveats_of({{advice.advised()}}, advice.advised(), rivals))
    text += ". " + caveat.text;
  return text;
}

}  // namespace

std::optional<study::Mean> Advice::gain() const {
  return plain().runs.empty() ? std::nullopt : std::optional(advised().lead_over(plain(), advice_score));
}

bool Advice::confirmed() const {
  const std::optional<study::Mean> lead = gain();
  return fresh.random && lead && lead->value > 0 && !study::is_tie(fresh, *lead) && !advised().stalled();
}

std::string Advice::verdict() const {
  const auto interval = [&](Parameter parameter) {
    return setting[parameter] == "auto" ? "at the automatic interval" : "every " + setting[parameter];
  };
  std::string more;
  for (const Parameter parameter : optional_parameters) {
    if (!setting[parameter].empty())
      more += fmt::format(", {} {}", parameter_name(parameter), setting[parameter]);
  }
  const std::string text =
      fmt::format("use redundancy {}{}, checkpoints {}, on_failure {}{} and {}. ", setting.protection(),
                  setting[Parameter::send_every].empty() ? "" : " sent " + interval(Parameter::send_every),
                  interval(Parameter::checkpoint_every), setting[Parameter::on_failure], more,
                  output::counted(std::stoi(setting[Parameter::spares]), "spare"));
  return text + evidence_for(*this) + reservations(*this);
}

std::string Advice::yaml() const {
  const std::string policies =
      scenario::yaml_text(scenario::parse_yaml("policies: [" + policy_yaml + "]", "advice"));
  return changes_spares ? fmt::format("{}cluster: # beside its other keys\n  spares: {}\n", policies,
                                      setting[Parameter::spares])
                        : policies;
}

Advice advise(study::Runner& runner, const scenario::Scenario& scenario, const AdviceOptions& options) {
  const CandidateSpace space(scenario, options);
  CandidateSearch search(runner, space);
  search.choose_runs(options.runs);
  const std::vector<Candidate> finalists = search.finalists();
  if (finalists.empty()) {
    throw InputError(
        "{}: there is nothing to advise: no setting both fits in memory and runs to the end; "
        "'elsim run' says why",
        runner.source().file.string());
  }
  const Candidate& best = finalists.front();
  const scenario::Scenario advised = runner.source().read(space.changes(best));
  Advice advice{.setting = best,
                .policy_yaml = space.policy_yaml(best),
                .changes_spares = best[Parameter::spares] != space.plain()[Parameter::spares],
                .scenario = study::about(advised),
                .search_runs = search.runs(),
                .lines = lines_through(search, finalists)};
  advice.attempts = search.attempts();

  const Candidate plain = search.baseline();
  const scenario::Override seed{fmt::format("seed={}", (scenario.job.seed + seeds_apart) % seed_count),
                                "advise"};
  std::vector<Rival> rivals{{"advised", space.changes(best)}, {"plain checkpointing", space.changes(plain)}};
  if (finalists.size() > 1)
    rivals.push_back({"runner-up: " + finalists[1].protection(), space.changes(finalists[1])});
  for (Rival& rival : rivals) rival.changes.push_back(seed);
  confirm(advice, runner, rivals, seed, 2 * search.runs());
  advice.has_baseline = best != plain && advice.gain();
  advice.warnings = study::warnings_of({{advice.advised()}});
  const scenario::Scenario unadvised = runner.source().read(space.changes(space.plain()));
  for (const policy::PolicySpec& policy : scenario.policies) {
    if (policy.recovery == unadvised.policies.front().recovery) continue;
    advice.warnings.push_back(
        fmt::format("policy {} has recovery settings of its own, and the settings that were tried have the "
                    "scenario's; if they hold for any policy, move them to the top-level recovery",
                    policy.name));
  }
  advice.sensitivities = sensitivities(runner, unadvised, rivals, advice.has_baseline,
                                       std::max(search.runs() / 2, search.rough_runs()));
  return advice;
}

}  // namespace elsim::advise
