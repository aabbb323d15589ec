// `compute` follows Bamboo (Thorpe et al., NSDI 2023). Each stage also holds the next one's layers on its
// GPUs and repeats their forward passes. The reduced gradient keeps that copy up to date, once a step.

#include "policies/policies.hpp"
#include "policies/redundancy/send_options.hpp"

namespace elsim::policies {
namespace {

class RedundantCompute final : public policy::Redundancy {
 public:
  explicit RedundantCompute(const scenario::Value& options) {
    for (const char* key : {"payload", "send_every", "embeddings"}) {
      if (options[key])
        options[key].fail(
            "kind compute runs its copy on the GPU, so that is always whole and up to date; leave this out");
    }
    across_ = read_across(options.allow({"kind", "across"}));
  }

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
  Across across_ = Across::node;
};

}  // namespace

std::shared_ptr<const policy::Redundancy> compute_redundancy(const scenario::Value& options) {
  return std::make_shared<RedundantCompute>(options);
}

}  // namespace elsim::policies
