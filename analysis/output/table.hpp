#pragma once

#include <string>
#include <vector>

namespace elsim::output {

using TableRow = std::vector<std::string>;

/// Lines up the columns, the first to the left and the others to the right. Rows may be short.
std::string format_table(const std::vector<TableRow>& rows);

}  // namespace elsim::output
