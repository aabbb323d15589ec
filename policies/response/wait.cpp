#include "policies/response/elastic.hpp"

namespace elsim::policies {
namespace {

const scenario::Registration wait_response(
    elastic("wait", 1, "The job keeps its layout, and stands still until enough nodes are back.",
            {.when_short = [](const Situation& /*situation*/) { return std::optional<Layout>(); },
             .keeps_layout = true}));

}  // namespace
}  // namespace elsim::policies
