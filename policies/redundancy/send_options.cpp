#include "policies/redundancy/send_options.hpp"

#include <algorithm>

#include "sim/layout/shares.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/step/pass_time.hpp"

namespace elsim::policies {
namespace {

constexpr int longest_interval = 1 << 30;

std::optional<int> read_send_every(const scenario::Value& value, Payload payload) {
  const std::string text = value.text();
  if (text == "auto") return std::nullopt;
  const auto microbatches =
      scenario::parse_count_of(text, {"", "microbatch", "microbatches", "micro-batch", "micro-batches"});
  const auto steps = scenario::parse_count_of(text, {"step", "steps"});
  const bool gradients = payload == Payload::gradients;
  const std::optional<double> count = gradients ? microbatches : steps;
  if (count && *count <= longest_interval) return static_cast<int>(*count);
  value.fail(
      gradients ? "payload gradients is sent every so many micro-batches: expected auto or a count such as "
                  "'8 microbatches' (steps go with payload state or weights), not '" +
                      text + "'"
                : "payloads state and weights are sent every so many steps: expected auto or a count such as "
                  "'10 steps', not '" +
                      text + "'");
}

/// The smallest power of two f for which f forward passes outlast the sends of the stage's dp ranks, twice
/// over.
int automatic_interval(Seconds forward, Seconds send) {
  int every = 1;
  while (forward > Seconds{} && forward * every <= 2 * send && every < longest_interval) every *= 2;
  return every;
}

}  // namespace

SendOptions read_send_options(const scenario::Value& options, const char* usual_payload) {
  const auto payload =
      options["payload"]
          .otherwise(usual_payload)
          .choice<Payload>(
              {{"gradients", Payload::gradients}, {"state", Payload::state}, {"weights", Payload::weights}});
  return {payload, read_send_every(options["send_every"].otherwise("auto"), payload),
          options["embeddings"].otherwise("true").boolean(), read_across(options)};
}

Across read_across(const scenario::Value& options) {
  return options["across"].otherwise("node").choice<Across>({{"node", Across::node}, {"rack", Across::rack}});
}

ReplicationPlan replication_for(const Placement& placement, const SendOptions& options) {
  ReplicationPlan replication{
      .uses_peers = true, .payload = options.payload, .embeddings = options.embeddings};
  if (options.payload != Payload::gradients) {
    replication.every_steps = options.every.value_or(0);
    return replication;
  }
  const Workload& workload = placement.workload();
  PassTimer timer(workload);
  const Layout& layout = placement.layout();

  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Bytes weights = workload.training.bytes_per_param.weights *
                          held_shares(*workload.model, layout, stage, options.embeddings).weights;
    const auto every = [&](int neighbour, int pacer) {
      const int dp = std::max(placement.replicas(stage), placement.replicas(neighbour));
      const PassShape shape = placement.shape(placement.worker(0, pacer), 0);
      const Seconds forward = timer.through_stage(layout, pacer, shape, Pass::Kind::forward);
      return options.every.value_or(
          automatic_interval(forward, weights * dp / workload.cluster.inter_node.rate()));
    };
    const Position at = layout.position(stage);
    replication.send_every.push_back(
        {every(at.neighbour(-1), stage), every(at.neighbour(1), at.neighbour(-1))});
  }
  return replication;
}

}  // namespace elsim::policies
