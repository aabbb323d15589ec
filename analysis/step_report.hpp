#pragma once

#include "analysis/memory_report.hpp"
#include "sim/step/profile.hpp"

namespace elsim {

/// One step of the layout and under the policy of a memory report.
struct StepReport {
  StepProfile profile;
  Seconds estimate;
  double tokens_per_second = 0;
  double mfu = 0;
  std::vector<std::string> warnings;
};

StepReport report_step(Catalog& catalog, const MemoryReport& memory);

}  // namespace elsim
