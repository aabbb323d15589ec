#pragma once

#include <string>
#include <vector>

namespace elsim::output {

using TableRow = std::vector<std::string>;
using Table = std::vector<TableRow>;

/// Formats the rows as text, with the first column aligned left and the others right. Rows may differ in
/// length.
std::string format_table(const Table& rows);

/// Returns the text as a CSV cell, quoted if necessary. Text that a spreadsheet would run as a formula gets a
/// leading apostrophe.
std::string csv_cell(std::string text);

}  // namespace elsim::output
