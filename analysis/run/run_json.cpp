// Builds the JSON documents of `elsim run`.

#include <algorithm>
#include <cmath>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>

#include "analysis/run/run_report.hpp"
#include "analysis/study/hinges.hpp"
#include "analysis/study/verdict.hpp"

namespace elsim::run {
namespace {

void add_figures(output::Json& json, const study::PolicyRuns& policy) {
  json["step_s"] = policy.start->step_s;
  for (const study::Figure& figure : study::figures()) {
    using study::Unit;
    const study::Mean mean = policy.mean(figure.name.c_str());
    std::string path = "/" + figure.name;
    std::ranges::replace(path, '.', '/');
    output::Json& value = json[output::Json::json_pointer(path)] = mean.value;
    if (figure.unit == Unit::count || figure.unit == Unit::tokens) value = output::amount(mean.value);
    if (figure.unit == Unit::bytes) value = output::amount(std::round(mean.value));
    if (std::isnan(mean.value)) value = nullptr;
    if (figure.has_interval) json[figure.name + "_ci95"] = interval_json(mean);
  }
  json["finish_s"] = {{"median", value_or_null(policy.finish(0.5))},
                      {"p95", value_or_null(policy.finish(0.95))}};
  json["cost_per_billion_tokens"] = output::or_null(policy.cost_per_billion_tokens());
  json["fallback_rate"] = output::or_null(policy.fallback_rate());
  json.update(output::Json::parse(policy.start->derived));
}

bool lists_stops(const study::PolicyRuns& policy) {
  return !policy.runs.empty() && policy.run_log != nullptr;
}

output::Json policy_json(const study::Comparison& comparison, const study::PolicyRuns& policy) {
  const study::PolicyStart& start = *policy.start;
  output::Json json{
      {"name", policy.name},
      {"infeasible", policy.runs.empty()},
      {"stalled", policy.stalled().has_value()},
      {"reason", policy.runs.empty() ? output::Json(start.infeasible) : output::or_null(policy.stalled())},
      {"lossy", start.lossy},
      {"layout", output::Json::parse(start.layout)},
      {"win_share", study::win_share(comparison, policy)}};
  if (!policy.runs.empty()) add_figures(json, policy);
  if (lists_stops(policy)) json["reconfigurations"] = output::Json::array();
  return json;
}

output::Json differences_json(const study::Comparison& comparison) {
  output::Json all = output::Json::array();
  for (auto one = comparison.policies.begin(); one != comparison.policies.end(); ++one) {
    for (auto other = comparison.policies.begin(); other != one; ++other) {
      if (one->runs.empty() || other->runs.empty()) continue;
      const study::Mean lead = one->lead_over(*other);
      all.push_back({{"policy", one->name},
                     {"minus", other->name},
                     {"goodput", lead.value},
                     {"goodput_ci95", interval_json(lead)},
                     {"tie", study::is_tie(comparison, lead)}});
    }
  }
  return all;
}

/// Returns `comparison_json`, except that the lists of reconfigurations are empty.
output::Json outline_json(const study::Comparison& comparison) {
  const study::Verdict verdict = study::verdict_of(comparison);
  const study::PolicyStart& start = *comparison.policies.front().start;
  output::Json json{{"verdict", verdict.text},
                    {"winner", output::or_null(verdict.winner())},
                    {"tied", output::Json::array()},
                    {"rests_on", verdict.rests_on},
                    {"warnings", study::warnings_of(comparison)},
                    {"runs", comparison.runs},
                    {"reference_step_s",
                     start.reference_layout.empty() ? output::Json() : output::Json(start.reference_step_s)}};
  if (!verdict.tied.empty()) json["tied"].push_back(verdict.best->name);
  for (const study::PolicyRuns* other : verdict.tied) json["tied"].push_back(other->name);
  for (const study::PolicyRuns& policy : comparison.policies)
    json["policies"].push_back(policy_json(comparison, policy));
  json["hinges_on"] = output::Json::array();
  for (const auto& [key, threshold, below, above, gain] : study::hinges_of(comparison))
    json["hinges_on"].push_back({{"key", key},
                                 {"threshold", threshold},
                                 {"below", below->name},
                                 {"above", above->name},
                                 {"gain", gain}});
  json["differences"] = differences_json(comparison);
  return json;
}

}  // namespace

output::Json interval_json(const std::optional<study::Mean>& mean) {
  return mean && mean->margin ? output::Json{mean->low(), mean->high()} : output::Json();
}

output::Json comparison_json(const study::Comparison& comparison) {
  output::Json json = outline_json(comparison);
  for (std::size_t index = 0; index < comparison.policies.size(); ++index) {
    if (!lists_stops(comparison.policies[index])) continue;
    for (const study::RunLog::Stop& stop : comparison.policies[index].run_log->stops)
      json["policies"][index]["reconfigurations"].push_back(output::Json::parse(stop.document));
  }
  return json;
}

std::string study_document(const study::ScenarioInfo& about, output::Json body) {
  output::Json document{{"version", scenario::format_version}, {"name", about.name}};
  output::add_members(document, std::move(body));
  document["notes"] = about.notes;
  document["scenario"] = output::Json::parse(about.resolved);
  return output::json_text(document);
}

/// The reconfigurations of a long run would take gigabytes as one JSON value, so they are put into the text
/// of the rest one by one. A line break cannot occur inside a JSON string, so no user's text looks like their
/// place.
void write_summary(std::ostream& out, const study::ScenarioInfo& about, const study::Comparison& comparison) {
  constexpr std::string_view opening = "\n      \"reconfigurations\": [";
  const std::string outline = study_document(about, outline_json(comparison));
  std::string_view rest = outline;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (!lists_stops(policy)) continue;
    const std::size_t inside = rest.find(opening) + opening.size();
    out << rest.substr(0, inside);
    rest.remove_prefix(inside);
    for (const char* separator = ""; const study::RunLog::Stop& stop : policy.run_log->stops) {
      const std::string entry = '\n' + output::Json::parse(stop.document).dump(2);
      out << std::exchange(separator, ",") << boost::replace_all_copy(entry, "\n", "\n        ");
    }
    if (!policy.run_log->stops.empty()) out << "\n      ";
  }
  out << rest;
}

std::string summary_json(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // A stream would otherwise cut the text short when memory runs out.
  write_summary(text, about, comparison);
  return std::move(text).str();
}

void write_decisions(std::ostream& out, const study::Comparison& comparison) {
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    // Each decision is a JSON object, and the policy becomes its first member.
    const std::string name =
        output::Json(policy.name).dump(-1, ' ', false, output::Json::error_handler_t::replace);
    for (const std::string_view decision : policy.run_log->decisions)
      out << "{\"policy\":" << name << ',' << decision.substr(1) << '\n';
  }
}

}  // namespace elsim::run
