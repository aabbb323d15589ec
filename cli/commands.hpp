// The subcommands of elsim. Each is defined in the file of its name.

#pragma once

#include "cli/command.hpp"

namespace elsim::cli {

extern const Command run_command;
extern const Command sweep_command;
extern const Command merge_command;
extern const Command advise_command;
extern const Command step_command;
extern const Command memory_command;
extern const Command plan_command;
extern const Command reconfig_command;
extern const Command trace_command;
extern const Command import_command;
extern const Command calibrate_command;
extern const Command backtest_command;
extern const Command validate_command;
extern const Command list_command;

}  // namespace elsim::cli
