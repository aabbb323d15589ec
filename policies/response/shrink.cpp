#include "policies/response/elastic.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

const scenario::Registration shrink_response(elastic(
    "shrink", 2, "The job runs the largest dp that fits, at the same global batch. If none fits, it waits.",
    {.when_short = [](const Situation& situation) { return with_most_pipelines(situation, Batch::same); },
     .when_resized = same_shape_or_best}));

}  // namespace
}  // namespace elsim::policies
