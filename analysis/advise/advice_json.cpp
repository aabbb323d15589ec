// Builds the JSON document of `elsim advise`.

#include "analysis/advise/advice_results.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::advise {
namespace {

output::Json setting_json(const Candidate& setting) {
  output::Json json;
  for (std::size_t parameter = 0; parameter < parameter_names.size(); ++parameter)
    json[parameter_names[parameter]] =
        setting.values[parameter].empty() ? output::Json() : output::Json(setting.values[parameter]);
  json[parameter_name(Parameter::spares)] = std::stoi(setting[Parameter::spares]);
  return json;
}

output::Json near_best_json(const AdviceLine& line) {
  output::Json values = output::Json::array();
  for (const std::size_t index : line.near_best) {
    const output::Json setting = setting_json(line.settings[index]);
    const output::Json protection{{"kind", setting[parameter_name(Parameter::kind)]},
                                  {"payload", setting[parameter_name(Parameter::payload)]}};
    values.push_back(setting.value(line.key, protection));
  }
  return values;
}

output::Json sensitivity_json(const Sensitivity& sensitivity) {
  output::Json json{{"key", sensitivity.key}, {"stated", sensitivity.stated}, {"swing", sensitivity.swing}};
  for (const Sensitivity::Side& side : sensitivity.sides) {
    json[&side == &sensitivity.sides.front() ? "halved" : "doubled"] = {
        {"value", side.value},
        {"paid_goodput", side.score.value},
        {"gain", run::value_or_null(side.gain)},
        {"gain_ci95", run::interval_json(side.gain)},
        {"overtaken_by", output::or_null(side.overtaken_by)}};
  }
  return json;
}

}  // namespace

std::string advice_json(const study::ScenarioInfo& about, const Advice& advice) {
  output::Json body{{"verdict", advice.verdict()},
                    {"yaml", advice.yaml()},
                    {"policy", output::Json::parse(advice.scenario.resolved)["policies"][0]},
                    {"setting", setting_json(advice.setting)},
                    {"gain", run::value_or_null(advice.gain())},
                    {"gain_ci95", run::interval_json(advice.gain())},
                    {"confirmed", advice.confirmed()},
                    {"candidates", advice.attempts.size()},
                    {"search_runs", advice.search_runs},
                    {"runs", advice.fresh.runs}};
  for (const AdviceLine& line : advice.lines) body["within_1_percent"][line.key] = near_best_json(line);
  body["sensitivity"] = output::Json::array();
  for (const Sensitivity& each : advice.sensitivities) body["sensitivity"].push_back(sensitivity_json(each));
  body["policies"] = run::comparison_json(advice.fresh)["policies"];
  for (std::size_t i = 0; i < advice.spares.size(); ++i) body["policies"][i]["spares"] = advice.spares[i];
  return run::study_document(about, body);
}

}  // namespace elsim::advise
