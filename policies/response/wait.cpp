// `wait` keeps the layout, and stands still until enough nodes are back.

#include "policies/policies.hpp"

namespace elsim::policies {
namespace {

class Wait final : public policy::Response {
 public:
  std::optional<Layout> when_short(const policy::Situation& /*situation*/) const override {
    return std::nullopt;
  }
};

}  // namespace

std::shared_ptr<const policy::Response> wait_response() { return std::make_shared<Wait>(); }

}  // namespace elsim::policies
