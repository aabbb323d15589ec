// Builds the JSON document of `elsim validate`.

#include "analysis/output/json.hpp"
#include "analysis/validate/validation.hpp"

namespace elsim::validate {
namespace {

output::Json errors_json(const ErrorSummary& summary) {
  return {{"count", summary.count},
          {"mean_error", summary.mean},
          {"worst_error", summary.worst},
          {"bias", summary.bias},
          {"held_out_error", output::or_null(summary.held_out)}};
}

output::Json section_json(const ValidationSection& section, const std::string& unit) {
  output::Json json = errors_json(section.all);
  json["sources"] = json["rows"] = output::Json::array();
  for (const ErrorSummary& source : section.sources) {
    output::Json entry{{"source", source.source}};
    entry.update(errors_json(source));
    json["sources"].push_back(entry);
  }
  for (const Prediction& prediction : section.predictions) {
    json["rows"].push_back({{"id", prediction.measurement.id},
                            {"source", prediction.measurement.source},
                            {"measured" + unit, prediction.measurement.value},
                            {"predicted" + unit, prediction.value},
                            {"error", prediction.error()}});
  }
  return json;
}

output::Json recoveries_json(const RecoveryValidation& validation) {
  const auto summary_json = [](const RecoveryValidation::Summary& summary) {
    return output::Json{{"source", summary.source},
                        {"count", summary.count},
                        {"median_factor", summary.median},
                        {"worst_factor", summary.worst},
                        {"held_out_factor", summary.held_out}};
  };
  output::Json json = summary_json(validation.all);
  json.erase("source");
  for (const RecoveryValidation::Summary& source : validation.sources)
    json["sources"].push_back(summary_json(source));
  for (const auto& [measured, predicted] : validation.predictions) {
    json["rows"].push_back({{"id", measured.id},
                            {"source", measured.source},
                            {"quantity", measured.quantity},
                            {"stack", measured.stack},
                            {"measured_s", measured.time.value},
                            {"predicted_s", predicted.value},
                            {"error", predicted / measured.time - 1}});
  }
  return json;
}

}  // namespace

std::string validation_json(const Validation& validation) {
  output::Json recovery = output::Json::array();
  for (const RecoveryCheck& check : validation.recovery) {
    recovery.push_back({{"group", check.group},
                        {"name", check.name},
                        {"expected", check.expected},
                        {"simulated", check.simulated},
                        {"error", check.error()},
                        {"tolerance", output::or_null(check.tolerance)}});
  }
  output::Json step_time = section_json(validation.step_time, "_s");
  step_time["groups"] = output::Json::array();
  for (const ErrorSummary& group : validation.groups) {
    step_time["groups"].push_back({{"group", group.source}});
    step_time["groups"].back().update(errors_json(group));
  }
  step_time["said_not_to_fit"] = validation.said_not_to_fit;
  if (const std::optional<CalibratedErrors>& errors = validation.calibrated)
    step_time["calibrated"] = {{"mean_error", errors->all_factors}, {"one_factor_error", errors->one_factor}};
  return output::json_text(
      {{"version", scenario::format_version},
       {"step_time", step_time},
       {"memory", section_json(validation.memory, "_bytes")},
       {"memory_formulas", section_json(validation.memory_formulas, "_bytes")},
       {"measured_recoveries",
        validation.measured_recoveries ? recoveries_json(*validation.measured_recoveries) : output::Json()},
       {"recovery", recovery},
       {"notes", validation.notes}});
}

}  // namespace elsim::validate
