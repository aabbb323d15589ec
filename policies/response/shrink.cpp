// `shrink` keeps the shape of a pipeline and runs as many replicas as the nodes hold, at the same global
// batch.

#include "policies/policies.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

class Shrink final : public policy::Response {
 public:
  std::optional<Layout> when_short(const policy::Situation& situation) const override {
    return with_most_pipelines(situation, Batch::same);
  }

  std::optional<Layout> when_resized(const policy::Situation& situation) const override {
    if (std::optional<Layout> same_shape = when_short(situation)) return same_shape;
    return policy::most_promising(situation);
  }
};

}  // namespace

std::shared_ptr<const policy::Response> shrink_response() { return std::make_shared<Shrink>(); }

}  // namespace elsim::policies
