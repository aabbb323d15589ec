#include "analysis/advise/search.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/study/collect.hpp"
#include "sim/base/input_error.hpp"
#include "sim/base/invariant.hpp"

namespace elsim::advise {
namespace {

constexpr int fewest_search_runs = 10;
constexpr int most_search_runs = 400;
constexpr double wanted_failures = 200;
constexpr std::size_t refined_protections = 3;
constexpr int most_passes = 4;
// The score that a safer checkpoint interval may cost.
constexpr double safe_interval_cost = 0.0005;
// Rough numbers of full evaluations in the two phases of the search. Only the progress bar uses them.
constexpr std::size_t settings_per_protection = 4;
constexpr std::size_t settings_after_screening = 80;

bool sends_copies(const Candidate& setting) { return !setting[Parameter::payload].empty(); }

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

std::optional<study::Mean> CandidateSearch::score_beside(const Candidate& setting, const Candidate& best) {
  const int runs = std::min(entry(setting).runs, entry(best).runs);
  const std::optional<study::PolicyRuns> own = result(setting, runs);
  const std::optional<study::PolicyRuns> whole = result(best, entry(best).runs);
  if (!own || !whole) return std::nullopt;
  if (runs == entry(best).runs) return own->mean(advice_score);
  const study::Mean lead = own->lead_over(present(result(best, runs)), advice_score);
  study::Mean score = whole->mean(advice_score);
  score.value += lead.value;
  if (score.margin) score.margin = std::hypot(*score.margin, lead.margin.value_or(0));
  return score;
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

/// Returns the best candidate of the contest. The incumbent stays unless another leads it by about one
/// standard error, so that noise alone seldom changes a parameter.
Candidate CandidateSearch::winner(const Contest& contest, int runs) {
  if (contest.size() == 1) return contest.front();
  const std::optional<study::PolicyRuns> incumbent = result(contest.front(), runs);
  Candidate best = contest.front();
  double highest = -1;
  for (const Candidate& setting : contest) {
    const std::optional<study::PolicyRuns> series = result(setting, runs);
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

CandidateSearch::Contest CandidateSearch::contest_for(const Candidate& setting,
                                                      const std::vector<Parameter>& parameters, Reach reach) {
  Contest contest{setting};
  for (const Parameter parameter : parameters) {
    const std::vector<std::string> values = values_for(setting, parameter);
    const auto at = std::ranges::find(values, setting[parameter]) - values.begin();
    const auto is_tried = [&](std::ptrdiff_t i) {
      if (reach == Reach::coarse && parameter <= Parameter::checkpoint_every)
        return (std::ssize(values) - i) % 2 == 1;
      return reach != Reach::near || parameter != Parameter::spares || std::abs(i - at) <= 2;
    };
    Contest wider;
    for (const Candidate& each : contest) {
      wider.push_back(each);
      for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
        if (i != at && is_tried(i)) wider.push_back(each.with(parameter, values[i]));
      }
    }
    contest = std::move(wider);
  }
  std::erase_if(contest, [&](const Candidate& each) { return is_known_to_lose(each, setting); });
  return contest;
}

/// Replaces each candidate with the best combination of the parameters' values, and returns whether any
/// candidate changed. The challengers race in rounds: only the best of each round get more runs.
bool CandidateSearch::improve(std::vector<Candidate>& settings, const std::vector<Parameter>& parameters,
                              Reach reach) {
  const int last = reach == Reach::coarse ? rough_runs() : runs_;
  evaluate(settings, last);
  // The first contest goes ahead, since it shows which responses and spares the others need not try.
  if (std::ranges::count(parameters, Parameter::on_failure) > 0 && !settings.empty())
    evaluate(contest_for(settings.front(), parameters, reach), first_runs());
  std::vector contests = study::collect(
      settings, [&](const Candidate& setting) { return contest_for(setting, parameters, reach); });
  const auto play = [&](int runs) {
    std::vector<Candidate> all;
    for (const Contest& contest : contests) {
      if (contest.size() > 1) all.insert(all.end(), contest.begin(), contest.end());
    }
    evaluate(all, runs);
  };
  for (const auto& [runs, most, least_lead] :
       {std::tuple(first_runs(), 3U, -hopeless_gap), std::tuple(rough_runs(), 2U, 0.0)}) {
    play(runs);
    for (Contest& contest : contests) {
      if (contest.size() > 1 && !has_rare_losses(contest.front(), last))
        keep_best(contest, runs, most, least_lead);
    }
  }
  play(last);
  const std::vector<Candidate> before = settings;
  for (std::size_t i = 0; i < contests.size(); ++i) settings[i] = winner(contests[i], last);
  return settings != before;
}

/// Improves one parameter coarsely, for only those candidates that it applies to.
void CandidateSearch::improve_where(std::vector<Candidate>& settings, Parameter parameter,
                                    const std::function<bool(const Candidate&)>& applies) {
  std::vector<Candidate> some;
  std::ranges::copy_if(settings, std::back_inserter(some), applies);
  improve(some, {parameter}, Reach::coarse);
  for (auto improved = some.begin(); Candidate & setting : settings) {
    if (applies(setting)) setting = *improved++;
  }
}

/// Sorts the candidates by score and drops those without a result. Those that are hopeless on a few runs get
/// no more. Ties keep their order, which puts the simpler candidate first.
void CandidateSearch::rank(std::vector<Candidate>& settings) {
  const auto sort_by = [&](const auto& score_of) {
    std::map<Candidate, double> scores;
    for (const Candidate& setting : settings) {
      if (const std::optional<study::Mean> score = score_of(setting)) scores[setting] = score->value;
    }
    std::erase_if(settings, [&](const Candidate& setting) { return !scores.contains(setting); });
    std::ranges::stable_sort(settings, std::greater{},
                             [&](const Candidate& setting) { return scores[setting]; });
  };
  evaluate(settings, rough_runs());
  sort_by([&](const Candidate& setting) {
    const std::optional<study::PolicyRuns> series = result(setting, rough_runs());
    return series ? std::optional(series->mean(advice_score)) : std::nullopt;
  });
  // A contender may stall in a later run, and then others become contenders.
  for (std::size_t before = 0; before != settings.size();) {
    before = settings.size();
    evaluate({settings.begin(), settings.begin() + static_cast<std::ptrdiff_t>(contenders(settings))}, runs_);
    std::erase_if(settings, [&](const Candidate& setting) { return !result(setting, entry(setting).runs); });
  }
  if (settings.empty()) return;
  sort_by([&, best = settings.front()](const Candidate& setting) { return score_beside(setting, best); });
}

Candidate CandidateSearch::baseline() {
  std::vector settings{
      space_->plain().with(Parameter::spares, space_->values(Parameter::spares, {}, 1).front())};
  improve(settings, {Parameter::spares}, Reach::all);
  return settings.front();
}

/// Returns the candidate with a safer checkpoint interval. The runs may miss the rare failure that needs a
/// checkpoint, and then favour intervals that are too long. Of the intervals that score almost as well, this
/// function therefore takes `auto`, or else the shortest.
Candidate CandidateSearch::with_safe_interval(const Candidate& setting) {
  evaluate({setting}, runs_);
  const std::optional<study::PolicyRuns> chosen = result(setting, runs_);
  if (!chosen) return setting;
  for (const Candidate& other : line(setting, Parameter::checkpoint_every)) {
    // Most of the shorter intervals cost too much, which a few runs show.
    evaluate({other}, rough_runs());
    const std::optional<study::PolicyRuns> few = result(other, rough_runs());
    if (!few ||
        present(result(setting, rough_runs())).lead_over(*few, advice_score).low() > safe_interval_cost)
      continue;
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
  improve(settings, together, Reach::all);

  settings = starts(settings.front());
  improve_where(settings, Parameter::send_every, sends_copies);
  const std::vector<Candidate> too_costly = take_too_costly(settings);
  improve(settings, {Parameter::checkpoint_every}, Reach::coarse);
  improve(settings, {Parameter::on_failure}, Reach::coarse);
  // Tiers stand in for redundant copies, so the settings without copies get them before they are ranked.
  improve_where(settings, Parameter::tiers, std::not_fn(sends_copies));
  rank(settings);

  runner_->expect(settings_after_screening * runs_);
  std::vector<Candidate> best = settings;
  best.resize(std::min(contenders(settings), refined_protections));
  for (int pass = 0; pass < most_passes; ++pass) {
    bool changed = improve(best, {Parameter::send_every}, Reach::all);
    changed = improve(best, {Parameter::checkpoint_every}, Reach::all) || changed;
    for (const Parameter parameter : optional_parameters)
      changed = improve(best, {parameter}, Reach::all) || changed;
    if (!improve(best, together, Reach::near) && !changed) break;
  }
  std::ranges::transform(best, settings.begin(),
                         [&](const Candidate& setting) { return with_safe_interval(setting); });
  rank(settings);
  settings.insert(settings.end(), too_costly.begin(), too_costly.end());
  return settings;
}

}  // namespace elsim::advise
