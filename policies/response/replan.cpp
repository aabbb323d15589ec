// `replan` moves to the layout that gets the most done on the nodes that are left, the move counted in.

#include "policies/policies.hpp"

namespace elsim::policies {
namespace {

class Replan final : public policy::Response {
 public:
  std::optional<Layout> when_short(const policy::Situation& situation) const override {
    return policy::most_promising(situation);
  }
};

}  // namespace

std::shared_ptr<const policy::Response> replan_response() { return std::make_shared<Replan>(); }

}  // namespace elsim::policies
