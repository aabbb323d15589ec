// `reroute` follows ReCycle (Gandhi et al., SOSP 2024). A dead worker's micro-batches go to the same stage's
// dp peers in turn, and backward passes are split in two so that they fill the bubbles.

#include "policies/response/elastic.hpp"
#include "policies/response/replicas.hpp"
#include "sim/layout/shares.hpp"

namespace elsim::policies {
namespace {

std::optional<Layout> reroute(const Situation& situation) {
  const auto live_peers = [](const Placement& whole) {
    return [&whole](const Worker& worker, const std::vector<bool>& absent) {
      std::vector<int> peers;
      // A peer must have the same experts.
      const int ep = grid_of(whole.layout(), worker.stage, Part::experts)
                         .replicas_together(static_cast<int>(worker.gpus.size()));
      for (int replica = worker.replica % ep; replica < whole.replicas(worker.stage); replica += ep) {
        if (const int peer = whole.index(whole.worker(replica, worker.stage)); !absent[peer])
          peers.push_back(peer);
      }
      // The nearest peers come first: those in the same pair of replicas, then in the same four, and so on.
      std::ranges::sort(peers, {}, [&](int peer) { return whole.workers()[peer].replica ^ worker.replica; });
      return peers;
    };
  };
  const Schedule usual = situation.home().options.schedule;
  return with_stand_ins(situation, usual == Schedule::one_f_one_b ? Schedule::zero_bubble : usual,
                        live_peers);
}

const scenario::Registration reroute_response(
    elastic("reroute", 6,
            "A dead worker's micro-batches go to its dp peers in turn, nearest first, and `1f1b` becomes "
            "`zero-bubble`.",
            {.when_short = reroute, .needs_peers = true}));

}  // namespace
}  // namespace elsim::policies
