#pragma once

#include "analysis/output/json.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Returns the 95% interval as [low, high], or null if there was only one run.
output::Json interval_json(study::Mean mean);
/// Returns the keys that describe a comparison, such as `verdict`, `winner`, `policies` and `differences`.
output::Json comparison_json(const study::Comparison& comparison);
/// Returns the text of a result document: `version` and `name`, then the body, then `notes` and the resolved
/// `scenario`.
std::string study_document(const study::ScenarioInfo& about, const output::Json& body);

std::string summary_json(const study::ScenarioInfo& about, const study::Comparison& comparison);

/// Returns what each policy was told and what it answered in its first run, with one line for each call.
std::string decisions_jsonl(const study::Comparison& comparison);

}  // namespace elsim::run
