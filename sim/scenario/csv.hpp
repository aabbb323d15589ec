#pragma once

#include <string>
#include <vector>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Parses a CSV table into one map per row, from column name to cell. Column names are in lower case, with
/// `_` between words, and an empty cell is a missing value. The header is the first row that has the column
/// `key` or, if `key` is empty, the first row that is mostly numbers. `name` identifies the text in error
/// messages.
std::vector<Value> parse_csv(const std::string& text, const std::string& name, const std::string& key = "");

}  // namespace elsim::scenario
