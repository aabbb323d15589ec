#pragma once

#include <string>
#include <vector>

namespace elsim::output {

using TableRow = std::vector<std::string>;

/// Formats the rows as text, with the first column aligned left and the others right. Rows may differ in
/// length.
std::string format_table(const std::vector<TableRow>& rows);

}  // namespace elsim::output
