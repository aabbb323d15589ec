#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace elsim::cli {

/// Runs the command that the arguments name. Returns 0 on success, 2 for bad input and 1 for any other error.
int run_cli(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err);

}  // namespace elsim::cli
