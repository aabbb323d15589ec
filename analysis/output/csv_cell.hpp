#pragma once

#include <string>

namespace elsim::output {

/// Returns the text as a CSV cell, quoted if necessary. Text that a spreadsheet would run as a formula gets a
/// leading apostrophe.
std::string csv_cell(std::string text);

}  // namespace elsim::output
