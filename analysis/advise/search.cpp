#include "analysis/advise/search.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/study/collect.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::advise {
namespace {

constexpr int fewest_search_runs = 20;
constexpr int most_search_runs = 400;
constexpr double wanted_failures = 200;
constexpr std::size_t refined_protections = 3;
constexpr int most_passes = 4;
// These three are differences in score. A candidate is dropped once it is `hopeless_gap` behind with
// confidence, and must gain `worthwhile_gain` to replace another. A safer checkpoint interval may cost
// `safe_interval_cost`.
constexpr double hopeless_gap = 0.002;
constexpr double worthwhile_gain = 0.00005;
constexpr double safe_interval_cost = 0.0005;
// Rough numbers of full evaluations in the two phases of the search. Only the progress bar uses them.
constexpr std::size_t settings_per_protection = 10;
constexpr std::size_t settings_after_screening = 150;

}  // namespace

CandidateSearch::Entry& CandidateSearch::entry(const Candidate& setting) {
  const auto [place, added] = entries_.try_emplace(setting);
  if (!added) return place->second;
  const std::vector<scenario::Override> changes = space_->changes(setting);
  try {
    place->second.point = study::point_of(runner_->source().read(changes), changes);
  } catch (const InputError&) {
    place->second.point = std::nullopt;  // some combinations of kind, payload and response are invalid
  }
  return place->second;
}

void CandidateSearch::evaluate(const std::vector<Candidate>& settings, int runs) {
  std::vector<study::Point> points;
  for (const Candidate& setting : settings) {
    Entry& known = entry(setting);
    if (!known.point || known.runs >= runs) continue;
    points.push_back(*known.point);
    known.runs = runs;
  }
  runner_->run_each(points, runs);
}

std::optional<study::PolicyRuns> CandidateSearch::result(const Candidate& setting, int runs) {
  const std::optional<study::Point>& point = entry(setting).point;
  if (!point) return std::nullopt;
  study::PolicyRuns series = study::compare(*point, runner_->records(), runs).policies.front();
  if (series.runs.empty() || series.stalled()) return std::nullopt;
  return series;
}

std::vector<Attempt> CandidateSearch::attempts() {
  std::vector<Attempt> all;
  for (const auto& [setting, known] : entries_) {
    if (known.runs == 0) continue;
    if (const std::optional<study::PolicyRuns> series = result(setting, known.runs))
      all.push_back({setting, known.runs, series->mean(advice_score)});
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Attempt& attempt) {
    return std::pair(attempt.runs, attempt.score.value);
  });
  return all;
}

void CandidateSearch::choose_runs(std::optional<int> runs) {
  // A trace is deterministic only on a cluster of its own size, so check every number of spares.
  const auto is_random = [&](const std::string& spares) {
    const std::optional<study::Point>& point = entry(space_->plain().with(Parameter::spares, spares)).point;
    return point && point->random;
  };
  if (std::ranges::none_of(space_->values(Parameter::spares, {}, 1), is_random)) return;
  runs_ = runs.value_or(fewest_search_runs);
  if (runs) return;
  evaluate({space_->plain()}, runs_);
  const std::optional<study::PolicyRuns> series = result(space_->plain(), runs_);
  if (!series) return;
  const double failures =
      std::max({series->mean("failures").value, series->mean("interruptions").value, 1e-9});
  runs_ = static_cast<int>(
      std::clamp<double>(std::ceil(wanted_failures / failures), fewest_search_runs, most_search_runs));
}

/// Returns the values to try for a parameter of a candidate that has been evaluated.
std::vector<std::string> CandidateSearch::values_for(const Candidate& setting, Parameter parameter) {
  const std::optional<study::PolicyRuns> series = result(setting, 1);
  return space_->values(parameter, setting, series ? series->start->microbatches : 1);
}

std::vector<Candidate> CandidateSearch::line(const Candidate& setting, Parameter parameter) {
  evaluate({setting}, 1);
  return study::collect(values_for(setting, parameter),
                        [&](const std::string& value) { return setting.with(parameter, value); });
}

/// Returns a starting candidate for each valid redundancy kind and payload. It changes `on_failure` where
/// that is needed to make the candidate valid.
std::vector<Candidate> CandidateSearch::starts(const Candidate& setting) {
  std::vector<Candidate> all;
  for (const Candidate& protection : space_->protections(setting)) {
    // Skip the empty payload of a kind that takes a payload: it would only repeat that kind's default.
    if (protection[Parameter::payload].empty() && !all.empty() &&
        all.back()[Parameter::kind] == protection[Parameter::kind])
      continue;
    std::vector<Candidate> options{protection};
    for (const std::string& response : space_->values(Parameter::on_failure, protection, 1))
      options.push_back(protection.with(Parameter::on_failure, response));
    const auto valid =
        std::ranges::find_if(options, [&](const Candidate& each) { return entry(each).point.has_value(); });
    if (valid != options.end()) all.push_back(*valid);
  }
  return all;
}

/// Drops the challengers that cannot run, or that are clearly behind the leader after `runs` runs.
void CandidateSearch::drop_hopeless(Contest& contest, int runs) {
  std::optional<study::PolicyRuns> leader;
  for (const Candidate& setting : contest) {
    const std::optional<study::PolicyRuns> series = result(setting, runs);
    if (series && (!leader || series->mean(advice_score).value > leader->mean(advice_score).value))
      leader = series;
  }
  const auto hopeless = [&](const Candidate& setting) {
    const std::optional<study::PolicyRuns> series = result(setting, runs);
    return !series || !leader || leader->lead_over(*series, advice_score).low() > hopeless_gap;
  };
  contest.erase(std::remove_if(contest.begin() + 1, contest.end(), hopeless), contest.end());
}

/// Returns the best candidate of the contest. The incumbent stays unless another leads it by about one
/// standard error, so that noise alone seldom changes a parameter.
Candidate CandidateSearch::winner(const Contest& contest) {
  const std::optional<study::PolicyRuns> incumbent = result(contest.front(), runs_);
  Candidate best = contest.front();
  double highest = -1;
  for (const Candidate& setting : contest) {
    const std::optional<study::PolicyRuns> series = result(setting, runs_);
    if (!series) continue;
    const study::Mean lead = incumbent ? series->lead_over(*incumbent, advice_score) : study::Mean{1};
    const double score = series->mean(advice_score).value;
    const double needed_lead = std::max(lead.margin.value_or(0) / 2, worthwhile_gain);
    if (lead.value <= needed_lead || score <= highest + worthwhile_gain) continue;
    best = setting;
    highest = score;
  }
  return best;
}

/// Replaces each candidate with the best combination of the parameters' values, and returns whether any
/// candidate changed. With `coarse`, only every other value is tried.
bool CandidateSearch::improve(std::vector<Candidate>& settings, const std::vector<Parameter>& parameters,
                              bool coarse) {
  evaluate(settings, 1);
  std::vector<Contest> contests;
  for (const Candidate& setting : settings) {
    Contest contest{setting};
    for (const Parameter parameter : parameters) {
      const std::vector<std::string> values = values_for(setting, parameter);
      Contest wider{setting};
      for (const Candidate& each : contest) {
        for (auto i = std::ssize(values) - 1; i >= 0; i -= coarse ? 2 : 1)
          wider.insert(wider.begin() + 1, each.with(parameter, values[i]));
      }
      contest = std::move(wider);
    }
    contests.push_back(std::move(contest));
  }
  for (const int runs : {std::min(runs_, std::max(runs_ / 4, 2)), runs_}) {
    std::vector<Candidate> all;
    for (const Contest& contest : contests) all.insert(all.end(), contest.begin(), contest.end());
    evaluate(all, runs);
    for (Contest& contest : contests) drop_hopeless(contest, runs);
  }
  const std::vector<Candidate> before = settings;
  for (std::size_t i = 0; i < contests.size(); ++i) settings[i] = winner(contests[i]);
  return settings != before;
}

/// Sorts the candidates by score and drops those without a result. Ties keep their order, which puts the
/// simpler candidate first.
void CandidateSearch::rank(std::vector<Candidate>& settings) {
  std::map<Candidate, double> scores;
  for (const Candidate& setting : settings) {
    if (const std::optional<study::PolicyRuns> series = result(setting, runs_))
      scores[setting] = series->mean(advice_score).value;
  }
  std::erase_if(settings, [&](const Candidate& setting) { return !scores.contains(setting); });
  std::ranges::stable_sort(settings, std::greater{},
                           [&](const Candidate& setting) { return scores[setting]; });
}

Candidate CandidateSearch::baseline() {
  std::vector settings{
      space_->plain().with(Parameter::spares, space_->values(Parameter::spares, {}, 1).front())};
  improve(settings, {Parameter::spares}, false);
  return settings.front();
}

/// Returns the candidate with a safer checkpoint interval. The runs may miss the rare failure that needs a
/// checkpoint, and then favour intervals that are too long. Of the intervals that score almost as well, this
/// function therefore takes `auto`, or else the shortest.
Candidate CandidateSearch::with_safe_interval(const Candidate& setting) {
  const std::optional<study::PolicyRuns> chosen = result(setting, runs_);
  if (!chosen) return setting;
  for (const Candidate& other : line(setting, Parameter::checkpoint_every)) {
    evaluate({other}, runs_);
    const std::optional<study::PolicyRuns> series = result(other, runs_);
    if (series && chosen->lead_over(*series, advice_score).value <= safe_interval_cost) return other;
  }
  return setting;
}

std::vector<Candidate> CandidateSearch::finalists() {
  // Spares and the response to a failure can substitute for each other, so they are searched together.
  const std::vector together{Parameter::on_failure, Parameter::spares};
  runner_->expect((starts(space_->plain()).size() * settings_per_protection + settings_after_screening) *
                  runs_);
  std::vector settings{baseline()};
  improve(settings, together, false);

  settings = starts(settings.front());
  improve(settings, {Parameter::send_every}, true);
  improve(settings, {Parameter::checkpoint_every}, true);
  improve(settings, {Parameter::on_failure}, false);
  // Tiers stand in for redundant copies, so the settings without copies get them before they are ranked.
  for (Candidate& setting : settings) {
    std::vector one{setting};
    if (setting[Parameter::payload].empty()) improve(one, {Parameter::tiers}, false);
    setting = one.front();
  }
  rank(settings);

  runner_->expect(settings_after_screening * runs_);
  std::vector<Candidate> best = settings;
  best.resize(std::min(best.size(), refined_protections));
  for (int pass = 0; pass < most_passes; ++pass) {
    bool changed = improve(best, {Parameter::send_every}, false);
    changed = improve(best, {Parameter::checkpoint_every}, false) || changed;
    for (const Parameter parameter : optional_parameters)
      changed = improve(best, {parameter}, false) || changed;
    if (!improve(best, together, false) && !changed) break;
  }
  std::ranges::transform(best, settings.begin(),
                         [&](const Candidate& setting) { return with_safe_interval(setting); });
  rank(settings);
  return settings;
}

}  // namespace elsim::advise
