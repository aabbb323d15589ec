#include "policies/redundancy/send_options.hpp"

#include <algorithm>

#include "sim/layout/shares.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/step/pass_time.hpp"

namespace elsim::policies {
namespace {

constexpr int longest_interval = 1 << 30;

// These tables are functions, since other files use them while the program's static objects are constructed.
scenario::Choices<Payload> payload_words() {
  return {{"gradients", Payload::gradients}, {"state", Payload::state}, {"weights", Payload::weights}};
}
scenario::Choices<Across> across_words() { return {{"node", Across::node}, {"rack", Across::rack}}; }

int read_interval(const scenario::Value& value, Payload payload) {
  const std::string text = value.text();
  const auto microbatches =
      scenario::parse_count_of(text, {"", "microbatch", "microbatches", "micro-batch", "micro-batches"});
  const auto steps = scenario::parse_count_of(text, {"step", "steps"});
  const bool gradients = payload == Payload::gradients;
  const std::optional<double> count = gradients ? microbatches : steps;
  if (count && *count <= longest_interval) return static_cast<int>(*count);
  value.fail(
      gradients
          ? "payload gradients is sent every so many micro-batches: expected auto, best or a count such as "
            "'8 microbatches' (steps go with payload state or weights), not '" +
                text + "'"
          : "payloads state and weights are sent every so many steps: expected auto, best or a count such as "
            "'10 steps', not '" +
                text + "'");
}

/// Returns the smallest power of two f for which f forward passes take more than twice as long as a send.
int automatic_interval(Seconds forward, Seconds send) {
  int every = 1;
  while (forward > Seconds{} && forward * every <= 2 * send && every < longest_interval) every *= 2;
  return every;
}

}  // namespace

std::vector<scenario::Key> send_keys(const std::vector<scenario::Key>& more) {
  std::vector<scenario::Key> keys{
      {"payload", scenario::words(payload_words()), scenario::derived("`gradients`, or `state` for `group`"),
       "What each send carries."},
      {"send_every", scenario::list(scenario::Format::text), "auto",
       "`auto`, `best`, a count such as `8 microbatches` for `gradients`, or one such as `10 steps` for the "
       "other "
       "payloads. `gradients` also takes a list with a count for each stage."},
      {"embeddings", scenario::Format::boolean, "true",
       "Whether the embedding and the head are sent. If not, they can come only from peers, and a tied head "
       "from the first stage's embedding."},
      across_key()};
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

scenario::Key across_key() {
  return {"across", scenario::words(across_words()), "node",
          "With `rack`, copies go to another rack if the job spans several. A `group` can do so while no "
          "rack has over half of the nodes."};
}

SendOptions read_send_options(const scenario::Value& options, const char* usual_payload) {
  const Payload payload = options["payload"].otherwise(usual_payload).choice(payload_words());
  SendOptions read{payload};
  const scenario::Value every = options["send_every"];
  read.is_list = !every.node().children.empty();
  if (read.is_list && payload != Payload::gradients)
    every.fail(
        "a snapshot is one version of the whole job, so its stages share one interval; give one count");
  if (read.is_list) {
    for (const scenario::Value& item : every.items()) read.every.push_back(read_interval(item, payload));
  } else if (const std::string text = every.text(); text == "best") {
    read.wants_best = true;
    if (payload == Payload::gradients) read.every = {longest_interval};
  } else if (text != "auto") {
    read.every = {read_interval(every.unrecorded(), payload)};
  }
  read.embeddings = options["embeddings"].boolean();
  read.across = read_across(options);
  return read;
}

Across read_across(const scenario::Value& options) { return options["across"].choice(across_words()); }

ReplicationPlan replication_for(const Placement& placement, const SendOptions& options) {
  ReplicationPlan replication{
      .uses_peers = true, .payload = options.payload, .embeddings = options.embeddings};
  if (options.payload != Payload::gradients) {
    replication.every_steps = options.every.empty() ? 0 : options.every.front();
    return replication;
  }
  const Workload& workload = placement.workload();
  PassTimer timer(workload);
  const Layout& layout = placement.layout();

  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Bytes weights = workload.training.bytes_per_param.sent_gradients *
                          held_shares(*workload.model, layout, stage, options.embeddings).weights;
    const auto every = [&](int neighbour, int pacer) {
      // After a change of layout, a stage takes the interval of the listed stage at the same depth.
      if (!options.every.empty()) return options.every[stage * options.every.size() / placement.stages()];
      const int dp = std::max(placement.replicas(stage), placement.replicas(neighbour));
      const PassShape shape = placement.shape(placement.worker(0, pacer), 0);
      const Seconds forward = timer.through_stage(layout, pacer, shape, Pass::Kind::forward);
      return automatic_interval(forward, weights * dp / workload.cluster.inter_node.rate());
    };
    const Position at = layout.position(stage);
    replication.send_every.push_back(
        {every(at.neighbour(-1), stage), every(at.neighbour(1), at.neighbour(-1))});
  }
  return replication;
}

}  // namespace elsim::policies
