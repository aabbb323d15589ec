#pragma once

#include <string>
#include <vector>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Each row below the header, as a map from the column's name in lower case, with `_` between words, to its
/// cell. An empty cell is a missing value. The header is the first row that has the column `key`, or with no
/// key given, mostly numbers. `name` stands for the text in messages.
std::vector<Value> parse_csv(const std::string& text, const std::string& name, const std::string& key = "");

}  // namespace elsim::scenario
