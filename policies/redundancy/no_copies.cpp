// `none` recovers from storage alone. `peers` also uses whatever dp replication leaves alive.

#include "policies/policies.hpp"

namespace elsim::policies {
namespace {

class NoCopies final : public policy::Redundancy {
 public:
  NoCopies(const scenario::Value& options, bool uses_peers) : uses_peers_(uses_peers) {
    for (const scenario::Node& entry : options.node().children) {
      if (entry.key == "kind") continue;
      options[entry.key].fail("kind " + options["kind"].node().text +
                              " sends nothing and takes no options; set kind, or like, to vanilla or double");
    }
  }

  policy::RedundancyTraits traits() const override {
    return {.uses_peers = uses_peers_, .keeps_copies = false};
  }
  ReplicationPlan replicate(const Placement& /*placement*/) const override {
    return {.uses_peers = uses_peers_};
  }

 private:
  bool uses_peers_;
};

}  // namespace

std::shared_ptr<const policy::Redundancy> no_redundancy(const scenario::Value& options) {
  return std::make_shared<NoCopies>(options, false);
}

std::shared_ptr<const policy::Redundancy> peer_redundancy(const scenario::Value& options) {
  return std::make_shared<NoCopies>(options, true);
}

}  // namespace elsim::policies
