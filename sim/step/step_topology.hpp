#pragma once

#include "sim/step/background.hpp"
#include "sim/step/link_map.hpp"

namespace elsim::inline step {

/// The transfer of each channel, or null if the channel is idle.
using RunningTransfers = std::array<const Background*, channels.size()>;
inline constexpr std::array checkpoint_channels{host_channel, disk_channel, checkpoint_channel};

/// What all steps of a placement have in common: the classes of pipelines and the links that they use.
class StepTopology {
 public:
  /// `step` receives the graph of a plain step, whose routes are not yet reduced to their bottleneck links.
  /// The placement and the plan must outlive the topology.
  StepTopology(const Placement& placement, const ReplicationPlan& replication, Fidelity fidelity,
               bool shares_passes, StepGraph& step);

  const Placement& placement() const { return *placement_; }
  const ReplicationPlan& replication() const { return *replication_; }
  Fidelity fidelity() const { return fidelity_; }
  const Folding& folding() const { return folding_; }
  Seconds holder_update() const { return holder_update_; }

  /// Refines `folding` until it suits a step beside the checkpoints among `transfers` and the `others`
  /// routes, and returns the step's routes. They are followed by those of the checkpoints, and then by
  /// `others`. `slowed` lists the links whose bandwidth has changed. A checkpoint must keep its address for
  /// as long as the topology lives.
  Wiring wire(Folding& folding, const RunningTransfers& transfers, std::span<const Route* const> others,
              const Route& slowed);

 private:
  /// A checkpoint crosses every node, so its overlay is worked out once for each map.
  struct Links {
    LinkMap map;
    std::map<std::array<const Background*, checkpoint_channels.size()>, LinkMap::Overlay> checkpoints;

    LinkMap::Overlay overlay(const RunningTransfers& transfers, std::span<const Route* const> others,
                             const Route& slowed);
  };

  LinkMap map_links(bool shares_passes, StepGraph& step);
  void merge_links(Folding folding);

  const Placement* placement_;
  const ReplicationPlan* replication_;
  Fidelity fidelity_;
  Seconds holder_update_;
  Folding folding_;
  Links full_;
  /// A far smaller map, which tells apart only the pipelines that earlier steps needed to. Recoveries are
  /// planned as if they had hit the first pipelines, so it soon serves almost all steps.
  std::optional<Links> merged_;
  Folding told_apart_;
  std::int64_t wirings_ = 0;
};

}  // namespace elsim::inline step
