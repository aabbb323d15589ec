// `takeover` follows Bamboo (Thorpe et al., NSDI 2023). The holder of a dead worker's copy runs that stage
// beside its own, until nodes return.

#include "policies/policies.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

class Takeover final : public policy::Response {
 public:
  std::optional<Layout> when_short(const policy::Situation& situation) const override {
    return with_stand_ins(situation, situation.home().options.schedule, [&](const Placement& whole) {
      return [&whole, replication = situation.replication(whole)](const Worker& worker,
                                                                  const std::vector<bool>& absent) {
        for (const Copy& copy :
             std::ranges::equal_range(replication.copies, whole.index(worker), {}, &Copy::worker)) {
          const Worker* holder = whole.worker_on(copy.holders.front());
          if (holder != nullptr && !absent[whole.index(*holder)] && holder->gpus.size() == worker.gpus.size())
            return std::vector{whole.index(*holder)};
        }
        return std::vector<int>();
      };
    });
  }

  std::optional<std::string> refuses(const policy::RedundancyTraits& redundancy) const override {
    if (redundancy.keeps_copies) return std::nullopt;
    return "takeover hands a stage to the holder of its copy, and this redundancy keeps none; use compute, "
           "vanilla, double or group";
  }
};

}  // namespace

std::shared_ptr<const policy::Response> takeover_response() { return std::make_shared<Takeover>(); }

}  // namespace elsim::policies
