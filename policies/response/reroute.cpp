// `reroute` follows ReCycle (Gandhi et al., SOSP 2024). A dead worker's micro-batches go to the same stage's
// dp peers in turn, and backward passes are split in two so that they fill the bubbles.

#include "policies/policies.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

class Reroute final : public policy::Response {
 public:
  std::optional<Layout> when_short(const policy::Situation& situation) const override {
    const Schedule usual = situation.home().options.schedule;
    return with_stand_ins(
        situation, usual == Schedule::one_f_one_b ? Schedule::zero_bubble : usual,
        [](const Placement& whole) {
          return [&whole](const Worker& worker, const std::vector<bool>& absent) {
            std::vector<int> peers;
            const int ep = whole.layout().ep;  // a peer must have the same experts
            for (int replica = worker.replica % ep; replica < whole.replicas(worker.stage); replica += ep) {
              if (const int peer = whole.index(whole.worker(replica, worker.stage)); !absent[peer])
                peers.push_back(peer);
            }
            return peers;
          };
        });
  }

  std::optional<std::string> refuses(const policy::RedundancyTraits& redundancy) const override {
    return needs_peers("reroute", redundancy);
  }
};

}  // namespace

std::shared_ptr<const policy::Response> reroute_response() { return std::make_shared<Reroute>(); }

}  // namespace elsim::policies
