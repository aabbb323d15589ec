// `compute` follows Bamboo (Thorpe et al., NSDI 2023). Each stage also holds the next one's layers on its
// GPUs and repeats their forward passes. The reduced gradient keeps that copy up to date, once a step.

#include "policies/redundancy/send_options.hpp"

namespace elsim::policies {
namespace {

class RedundantCompute final : public policy::Redundancy {
 public:
  explicit RedundantCompute(const scenario::Value& options) : across_(read_across(options)) {}

  policy::RedundancyTraits traits() const override { return {.follows_racks = across_ == Across::rack}; }

  ReplicationPlan replicate(const Placement& placement) const override {
    ReplicationPlan replication{.uses_peers = true, .runs_forward = true};
    const Ring ring(placement, across_);
    for (const Worker& worker : placement.workers()) {
      if (std::optional<std::vector<Place>> holders = ring.holders(worker, Towards::previous))
        replication.copies.push_back(
            {placement.index(worker), *std::move(holders), placement.layout().microbatches()});
    }
    return replication;
  }

 private:
  Across across_;
};

const scenario::Registration compute_redundancy(scenario::RedundancyKind{
    "compute",
    6,
    "As `peers`, and the GPUs of the previous stage hold a copy of each stage, repeat its forward passes and "
    "get its gradient once a step.",
    [](const scenario::Value& options, const policy::PolicySpec& /*spec*/) {
      return std::make_shared<RedundantCompute>(options);
    },
    {across_key()}});

}  // namespace

}  // namespace elsim::policies
