#pragma once

#include <array>

#include "sim/step/step_simulator.hpp"

namespace elsim::inline step {

struct TrafficProfile {
  Bytes bytes;             // job-wide, in one step
  Seconds exposed;         // what the step would save if this traffic took no time
  double utilization = 0;  // of its busiest link, over the step
};

/// Where one step's time goes. Snapshots that are sent every few steps are averaged over them.
struct StepProfile {
  Seconds time;
  double bubble = 0;  // the share of it in which an average GPU runs no pass and no update
  std::array<TrafficProfile, traffic_kinds.size()> traffic;
};

StepProfile profile_step(StepSimulator& simulator);

}  // namespace elsim::inline step
