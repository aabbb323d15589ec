#include "policies/response/elastic.hpp"

namespace elsim::policies {
namespace {

const scenario::Registration replan_response(
    elastic("replan", 3,
            "The job moves to the layout that gets the most done on the nodes that are left, counting the "
            "cost of the move.",
            {.when_short = &Situation::most_promising}));

}  // namespace
}  // namespace elsim::policies
