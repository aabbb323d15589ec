// `drop` follows torchft. A damaged replica group drops out with its share of the batch, and the rest go on.

#include "policies/policies.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

class Drop final : public policy::Response {
 public:
  std::optional<Layout> when_short(const policy::Situation& situation) const override {
    return with_most_pipelines(situation, Batch::smaller);
  }

  std::optional<Layout> when_resized(const policy::Situation& situation) const override {
    if (std::optional<Layout> same_shape = with_most_pipelines(situation, Batch::same)) return same_shape;
    return policy::most_promising(situation);
  }

  std::optional<std::string> refuses(const policy::RedundancyTraits& redundancy) const override {
    return needs_peers("drop", redundancy);
  }
};

}  // namespace

std::shared_ptr<const policy::Response> drop_response() { return std::make_shared<Drop>(); }

}  // namespace elsim::policies
