#pragma once

#include <array>

#include "sim/step/step_simulator.hpp"

namespace elsim::inline step {

/// The volume and cost of one kind of traffic in a step.
struct TrafficProfile {
  Bytes bytes;             // Bytes that the whole job sends in one step.
  Seconds exposed;         // The time that the step would save if this traffic took no time.
  double utilization = 0;  // Fraction of the step for which this traffic keeps its busiest link busy.
};

/// A breakdown of one step's time. Snapshots that are sent every few steps are averaged over those steps.
struct StepProfile {
  Seconds time;
  double bubble = 0;  // Fraction of the step in which an average GPU runs no pass and no update.
  std::array<TrafficProfile, traffic_kinds.size()> traffic;
};

StepProfile profile_step(StepSimulator& simulator);

}  // namespace elsim::inline step
