// `vanilla` copies each stage to the previous one, in a ring. `double` copies it to the next one as well.

#include <utility>

#include "policies/redundancy/send_options.hpp"

namespace elsim::policies {
namespace {

class NeighbourCopies final : public policy::Redundancy {
 public:
  NeighbourCopies(const scenario::Value& options, std::vector<Towards> directions)
      : options_(read_send_options(options, "gradients")), directions_(std::move(directions)) {}

  policy::RedundancyTraits traits() const override { return options_.traits(); }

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

scenario::RedundancyKind neighbours(const std::string& word, const std::vector<Towards>& directions,
                                    const std::string& meaning) {
  return {word, 2 + static_cast<int>(directions.size()), meaning,
          [directions](const scenario::Value& options, const policy::PolicySpec& /*spec*/) {
            return std::make_shared<NeighbourCopies>(options, directions);
          },
          send_keys()};
}

const scenario::Registration vanilla_redundancy(
    neighbours("vanilla", {Towards::previous},
               "As `peers`, and each stage keeps a copy on the previous one, in a ring."));
const scenario::Registration double_redundancy(
    neighbours("double", {Towards::previous, Towards::next},
               "As `peers`, and each stage keeps a copy on both of its neighbours."));

}  // namespace

}  // namespace elsim::policies
