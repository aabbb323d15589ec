// `takeover` follows Bamboo (Thorpe et al., NSDI 2023).

#include "policies/response/elastic.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

std::optional<Layout> take_over(const Situation& situation) {
  return with_stand_ins(situation, situation.home().options.schedule, [&](const Placement& whole) {
    return [&whole, replication = situation.job().spec().replicate(whole)](const Worker& worker,
                                                                           const std::vector<bool>& absent) {
      for (const Copy& copy : replication.copies_of(whole.index(worker))) {
        const Worker* holder = whole.worker_on(copy.holders.front());
        if (holder != nullptr && !absent[whole.index(*holder)] && holder->gpus.size() == worker.gpus.size())
          return std::vector{whole.index(*holder)};
      }
      return std::vector<int>();
    };
  });
}

const scenario::Registration takeover_response(elastic(
    "takeover", 4, "The holder of a dead worker's copy runs that stage beside its own, until nodes return.",
    {.when_short = take_over, .needs_copies = true}));

}  // namespace
}  // namespace elsim::policies
