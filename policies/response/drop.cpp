// `drop` follows torchft. A damaged replica group drops out with its share of the batch, and the rest go on.

#include "policies/response/elastic.hpp"
#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

const scenario::Registration drop_response(elastic(
    "drop", 7,
    "The job runs fewer replicas, each with the batch that it had. The global batch shrinks, so goodput "
    "counts tokens and not steps.",
    {.when_short = [](const Situation& situation) { return with_most_pipelines(situation, Batch::smaller); },
     .when_resized = same_shape_or_best,
     .needs_peers = true,
     .changes_batch = true}));

}  // namespace
}  // namespace elsim::policies
