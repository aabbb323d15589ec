#pragma once

#include <map>
#include <string>

#include "analysis/study/records.hpp"

namespace elsim::study {

/// By the key of the case.
using Records = std::map<std::string, CaseRecord>;

// Records as lines of JSON, in which they come from the workers and stay in the journal.

std::string start_line(const std::string& key, const PolicyStart& start);
std::string run_line(const std::string& key, int run, const RunRecord& record,
                     const std::optional<RunLog>& run_log);
/// All of them, in a fixed order.
std::string record_lines(const Records& records);
/// Returns false for a line that is none of these.
bool enter_line(Records& records, const std::string& line);

}  // namespace elsim::study
