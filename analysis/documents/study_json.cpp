#include "analysis/documents/study_json.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/verdict.hpp"

namespace elsim {
namespace {

Json seconds_or_null(std::optional<Seconds> time) { return time ? Json(time->value) : Json(); }

void add_figures(Json& json, const Series& policy) {
  json["step_s"] = policy.opening->step_s;
  for (std::size_t index = 0; index < Column::count; ++index) {
    const Column column(index);
    const Mean mean = policy.mean(column);
    std::string path = "/" + column.name();
    std::ranges::replace(path, '.', '/');
    const bool is_count =
        !column.is_share() && !column.is_time() && column != Figure::cost && column != Figure::gpu_hours;
    json[Json::json_pointer(path)] =
        is_count ? amount(column == Figure::transfer_bytes ? std::round(mean.value) : mean.value)
                 : Json(mean.value);
    if (std::isnan(mean.value)) json[Json::json_pointer(path)] = nullptr;
    if (index <= Column(Figure::cost).index) json[column.name() + "_ci95"] = interval_json(mean);
  }
  json["finish_s"] = {{"median", seconds_or_null(policy.finish(0.5))},
                      {"p95", seconds_or_null(policy.finish(0.95))}};
  json["cost_per_billion_tokens"] = or_null(policy.cost_per_billion_tokens());
  json["fallback_rate"] = or_null(policy.fallback_rate());
  if (policy.story == nullptr) return;
  json["reconfigurations"] = Json::array();
  for (const Story::Stop& stop : policy.story->stops)
    json["reconfigurations"].push_back(Json::parse(stop.document));
}

Json policy_json(const Series& policy) {
  const Opening& opening = *policy.opening;
  Json json{{"name", policy.name},
            {"infeasible", policy.runs.empty()},
            {"stalled", policy.stalled().has_value()},
            {"reason", policy.runs.empty() ? Json(opening.infeasible) : or_null(policy.stalled())},
            {"lossy", opening.lossy},
            {"layout", Json::parse(opening.layout)}};
  if (!policy.runs.empty()) add_figures(json, policy);
  return json;
}

Json differences_json(const Comparison& comparison) {
  Json all = Json::array();
  for (auto one = comparison.policies.begin(); one != comparison.policies.end(); ++one) {
    for (auto other = comparison.policies.begin(); other != one; ++other) {
      if (one->runs.empty() || other->runs.empty()) continue;
      const Mean lead = one->lead_over(*other);
      all.push_back({{"policy", one->name},
                     {"minus", other->name},
                     {"goodput", lead.value},
                     {"goodput_ci95", interval_json(lead)},
                     {"tie", is_tie(comparison, lead)}});
    }
  }
  return all;
}

}  // namespace

Json interval_json(Mean mean) { return mean.margin ? Json{mean.low(), mean.high()} : Json(); }

Json comparison_json(const Comparison& comparison) {
  const Verdict verdict = judge(comparison);
  const Opening& opening = *comparison.policies.front().opening;
  Json json{{"verdict", verdict.text},
            {"winner", or_null(verdict.winner())},
            {"tied", Json::array()},
            {"rests_on", verdict.rests_on},
            {"warnings", warnings_of(comparison)},
            {"runs", comparison.runs},
            {"reference_step_s", opening.reference_layout.empty() ? Json() : Json(opening.reference_step_s)}};
  if (!verdict.tied.empty()) json["tied"].push_back(verdict.best->name);
  for (const Series* other : verdict.tied) json["tied"].push_back(other->name);
  for (const Series& policy : comparison.policies) json["policies"].push_back(policy_json(policy));
  json["differences"] = differences_json(comparison);
  return json;
}

std::string study_document(const About& about, const Json& body) {
  Json document{{"version", format_version}, {"name", about.name}};
  document.update(body);
  document["notes"] = about.notes;
  document["scenario"] = Json::parse(about.resolved);
  return json_text(document);
}

}  // namespace elsim
