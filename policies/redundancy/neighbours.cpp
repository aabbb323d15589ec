// `vanilla` copies each stage to the previous one, in a ring. `double` copies it to the next one as well.

#include <utility>

#include "policies/policies.hpp"
#include "policies/redundancy/send_options.hpp"

namespace elsim::policies {
namespace {

class NeighbourCopies final : public policy::Redundancy {
 public:
  NeighbourCopies(const scenario::Value& options, std::vector<Towards> directions)
      : options_(read_send_options(options.allow({"kind", "payload", "send_every", "embeddings", "across"}),
                                   "gradients")),
        directions_(std::move(directions)) {}

  policy::RedundancyTraits traits() const override {
    return {.follows_racks = options_.across == Across::rack};
  }

  ReplicationPlan replicate(const Placement& placement) const override {
    ReplicationPlan replication = replication_for(placement, options_);
    const Ring ring(placement, options_.across);
    for (const Worker& worker : placement.workers()) {
      const SendEvery every =
          replication.send_every.empty() ? SendEvery{} : replication.send_every[worker.stage];
      std::vector<Place> taken;
      for (const Towards towards : directions_) {
        const std::optional<std::vector<Place>> holders = ring.holders(worker, towards, taken);
        if (!holders) continue;
        taken = *holders;
        replication.copies.push_back({placement.index(worker), taken,
                                      towards == Towards::previous ? every.previous : every.next,
                                      towards == Towards::previous ? 0 : 1});
      }
    }
    return replication;
  }

 private:
  SendOptions options_;
  std::vector<Towards> directions_;
};

}  // namespace

std::shared_ptr<const policy::Redundancy> vanilla_redundancy(const scenario::Value& options) {
  return std::make_shared<NeighbourCopies>(options, std::vector{Towards::previous});
}

std::shared_ptr<const policy::Redundancy> double_redundancy(const scenario::Value& options) {
  return std::make_shared<NeighbourCopies>(options, std::vector{Towards::previous, Towards::next});
}

}  // namespace elsim::policies
