#include "sim/scenario/registry.hpp"

namespace elsim::policies {
namespace {

class NoCopies final : public policy::Redundancy {
 public:
  explicit NoCopies(bool uses_peers) : uses_peers_(uses_peers) {}

  policy::RedundancyTraits traits() const override {
    return {.uses_peers = uses_peers_, .keeps_copies = false};
  }
  ReplicationPlan replicate(const Placement& /*placement*/) const override {
    return {.uses_peers = uses_peers_};
  }

 private:
  bool uses_peers_;
};

const scenario::Registration no_redundancy(scenario::RedundancyKind{
    "none", 1, "A recovery reads only checkpoints.",
    [](const auto&...) { return std::make_shared<NoCopies>(false); }});

const scenario::Registration peer_redundancy(scenario::RedundancyKind{
    "peers", 2,
    "A recovery also reads whatever dp replication leaves alive. Under ZeRO 1 to 3 a lost rank's shard is "
    "gone.",
    [](const auto&...) { return std::make_shared<NoCopies>(true); }});

}  // namespace
}  // namespace elsim::policies
