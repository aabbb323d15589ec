#pragma once

#include <string>

namespace elsim::output {

/// Quoted where it has to be. A leading apostrophe keeps a spreadsheet from running a name as a formula.
std::string csv_cell(std::string text);

}  // namespace elsim::output
