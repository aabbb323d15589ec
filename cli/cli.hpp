#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "cli/console.hpp"

namespace elsim::cli {

/// Runs the command that the arguments name. Returns 0 on success, 2 for bad input and 1 for any other error.
int run_cli(const std::vector<std::string>& arguments, const Console& console);

/// Sets the options of the process that suit a simulation. Call it once, before `run_cli`.
void prepare_process();

}  // namespace elsim::cli
