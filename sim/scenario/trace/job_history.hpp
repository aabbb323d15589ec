// Reads the history of one job, as Slurm's `sacct` prints it.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/time.hpp"

namespace elsim::scenario {

/// One period in which the job had nodes. Times count from 1970.
struct Attempt {
  std::string state;  // how it ended, such as NODE_FAIL
  Time submitted{};
  Time start{};
  Time end{};
  int nodes = 0;  // 0 if the history does not say
};

struct JobHistory {
  std::string name;               // of the file
  std::vector<Attempt> attempts;  // at least one, in order of time
  std::vector<std::string> notes;
};

JobHistory read_job_history(const std::filesystem::path& file);

}  // namespace elsim::scenario
