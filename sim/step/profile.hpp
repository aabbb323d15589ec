#pragma once

#include <array>

#include "sim/step/step_simulator.hpp"

namespace elsim::inline step {

/// The volume and cost of one kind of traffic in a step.
struct TrafficProfile {
  Bytes bytes;             // Bytes that the whole job sends in one step.
  Seconds exposed;         // The time that the step would save if this traffic took no time.
  double utilization = 0;  // Fraction of the step for which this traffic keeps its busiest link busy.
  double messages = 0;     // The collectives or sends in one step, on the GPU that has the most.
  Bytes message;           // Their mean size on that GPU. That of a collective is the size of its tensor.
  bool inter_node = false;
};

using BytesByTraffic = std::array<Bytes, traffic_kinds.size()>;

/// What crosses one link in one step.
struct LinkTraffic {
  LinkName name;
  Bandwidth bandwidth;
  BytesByTraffic bytes;
};

/// How the busiest GPU of a stage spends a step. The four parts sum to the step's time.
struct StageProfile {
  Seconds forward;
  Seconds backward;   // It includes the optimizer update.
  Seconds recompute;  // It includes the passes that a holder repeats for its source.
  Seconds idle;
  /// The time of one worker's redundant sends of one step on idle links, to its first and its second holder.
  std::array<std::optional<Seconds>, 2> sends;
};

/// A breakdown of one step's time. Snapshots that are sent every few steps are averaged over those steps.
struct StepProfile {
  Seconds time;
  double bubble = 0;  // Fraction of the step in which an average GPU runs no pass and no update.
  std::array<TrafficProfile, traffic_kinds.size()> traffic;
  std::vector<StageProfile> stages;
  std::vector<LinkTraffic> links;  // Only those that carry anything.
};

StepProfile profile_step(StepSimulator& simulator);

/// Returns the parts of a step of `step` seconds on each stage, and adds its tp, cp and ep collectives to
/// `traffic`. Snapshots are sent once in `steps_between_snapshots`.
std::vector<StageProfile> profile_stages(const Placement& placement, const ReplicationPlan& replication,
                                         Seconds step, double steps_between_snapshots,
                                         std::array<TrafficProfile, traffic_kinds.size()>& traffic);

/// Raises the traffic's count of messages to that of one more GPU, if that has more.
inline void note_messages(TrafficProfile& traffic, double messages, Bytes all) {
  if (all == Bytes{} || std::pair(messages, all / messages) <= std::pair(traffic.messages, traffic.message))
    return;
  traffic.messages = messages;
  traffic.message = all / messages;
}

}  // namespace elsim::inline step
