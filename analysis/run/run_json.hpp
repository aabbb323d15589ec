#pragma once

#include "analysis/output/json.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// [low, high], or null for one run.
output::Json interval_json(study::Mean mean);
/// `verdict`, `winner`, `tied`, `runs`, `reference_step_s`, `policies` and `differences`.
output::Json comparison_json(const study::Comparison& comparison);
/// The text of a document: `version` and `name`, then the body, then `notes` and the resolved `scenario`.
std::string study_document(const study::ScenarioInfo& about, const output::Json& body);

std::string summary_json(const study::ScenarioInfo& about, const study::Comparison& comparison);

}  // namespace elsim::run
