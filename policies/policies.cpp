#include "policies/policies.hpp"

namespace elsim::policies {

const scenario::Registry& policy_registry() {
  static const scenario::Registry registry{
      .redundancy_kinds = {{"none", no_redundancy},
                           {"peers", peer_redundancy},
                           {"vanilla", vanilla_redundancy},
                           {"double", double_redundancy},
                           {"group", group_redundancy},
                           {"compute", compute_redundancy}},
      .checkpoint_modes = {{"blocking", blocking_checkpoints},
                           {"async", async_checkpoints},
                           {"lazy", lazy_checkpoints}},
      .responses = {{"wait", wait_response()},
                    {"shrink", shrink_response()},
                    {"replan", replan_response()},
                    {"takeover", takeover_response()},
                    {"templates", templates_response()},
                    {"reroute", reroute_response()},
                    {"drop", drop_response()}},
  };
  return registry;
}

}  // namespace elsim::policies
