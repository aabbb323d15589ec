#include "support/random_scenario.hpp"

#include <array>

#include <fmt/format.h>

#include "support/dice.hpp"

namespace elsim::test {
namespace {

std::string random_redundancy(Dice& dice, const std::string& kind) {
  if (kind == "none" || kind == "peers" || kind == "compute") return kind;
  if (kind == "group") return fmt::format("{{kind: group, size: {}}}", dice.between(2, 3));
  const std::string payload = dice.among({"gradients", "gradients", "state", "state", "weights"});
  const std::string every =
      dice.one_in(4) ? "auto" : std::to_string(dice.between(1, 7)) + (payload == "gradients" ? "" : " steps");
  return fmt::format("{{kind: {}, payload: {}, send_every: {}, across: {}}}", kind, payload, every,
                     dice.among({"node", "rack"}));
}

/// Returns overrides that add a ladder, a stack, tiers and eviction, each only some of the time.
Sets random_machinery(Dice& dice, bool uses_peers) {
  Sets sets{"recovery.respawn=12s", "recovery.hang_timeout=40s", "recovery.link_timeout=8s",
            "cluster.disk={size: 100TB, write: 1GB/s, read: 3GB/s}"};
  const auto maybe = [&](const std::string& key, std::initializer_list<const char*> values) {
    if (dice.one_in(2)) sets.push_back(key + '=' + dice.among(values));
  };
  maybe("recovery.ladder", {"regroup", "respawn", "restart", "[{regroup: 60%}, {respawn: 50%}, restart]"});
  maybe("recovery.standby", {"warm", "cold"});
  maybe("recovery.stack", {"plain", "tuned", "tuned"});
  maybe("cluster.storage.per_node", {"0.3GB/s"});
  maybe("policies.p.checkpoint.keep", {"1", "3"});
  maybe("policies.p.checkpoint.tiers",
        {"{in: host, every: 1 step, copies: 1, mode: lazy}", "{in: disk, every: 50s, mode: blocking}",
         "[{in: host, every: 3 steps, keep: 2}, {in: disk, copies: 1}]", "{in: host, copies: 2}"});
  maybe("policies.p.evict", {"{below: 0.75, after: 1min}", "{failures: 2}"});
  maybe("policies.p.patience", {"2min"});
  if (uses_peers) maybe("policies.p.stops", {"group"});
  maybe("failures.hangs", {"{node_mtbf: 5h}"});
  maybe("failures.flaps", {"{node_mtbf: 1h, for: {distribution: exponential, mean: 5s}}"});
  maybe("failures.corruptions", {"{node_mtbf: 8h, unnoticed: {distribution: exponential, mean: 5min}}"});
  maybe("failures.lemons", {"{share: 30%, factor: 3}"});
  maybe("failures.maintenance", {"{every: 50min, for: 3min}"});
  return sets;
}

}  // namespace

Sets random_scenario(int seed) {
  Dice dice(seed);
  const int tp = dice.among({1, 1, 2});
  const int pp = dice.between(1, 4);
  const int dp = dice.between(1, 3);
  const int per_node = dice.among({1, 2});
  const int nodes = (tp * pp * dp + per_node - 1) / per_node;
  const int spares = dice.between(0, 2);
  Sets sets;
  const auto set = [&](const char* key, auto value) { sets.push_back(fmt::format("{}={}", key, value)); };
  set("seed", seed);
  set("model.layers", dice.between(4, 6));
  set("model.per_layer.forward", fmt::format("{}ms", dice.between(200, 400)));
  set("model.per_layer.backward", fmt::format("{}ms", dice.between(400, 800)));
  set("model.per_layer.output", dice.among({"0B", "100MB", "500MB"}));
  set("cluster.nodes", nodes);
  set("cluster.gpus_per_node", per_node);
  set("cluster.spares", spares);
  set("cluster.inter_node.bandwidth", dice.among({"2GB/s", "10GB/s", "50GB/s"}));
  set("cluster.inter_node.nics", dice.between(1, 2));
  set("cluster.inter_node.latency", dice.among({"0s", "1ms"}));
  set("cluster.host.pcie", dice.among({"2GB/s", "50GB/s"}));
  set("cluster.racks.nodes", dice.between(2, 4));
  set("cluster.racks.oversubscription", dice.among({1, 1, 3}));
  set("training.global_batch", dice.between(dp, 12));
  set("training.overlap.dp", dice.one_in(2));
  set("layout", fmt::format("{{tp: {}, pp: {}, dp: {}}}", tp, pp, dp));
  set("layout.zero", dice.between(0, 3));
  const std::string schedule = dice.among({"1f1b", "gpipe", "zero-bubble", "interleaved"});
  set("layout.schedule", schedule);
  if (schedule == "interleaved" && pp <= 3) set("layout.chunks", 2);
  if (dice.one_in(4)) set("training.optimizer.offload", "[m, v]");
  set("until", dice.one_in(3) ? "{steps: 300}" : "{time: 2h}");
  set("failures.node_mtbf", fmt::format("{}min", nodes * dice.among({4, 20, 90})));
  set("failures.repair", dice.among({"0s", "1min", "10min"}));
  set("recovery", "{detect: 10s, regroup: 5s, restart: 30s}");
  const int first_size = dice.between(1, nodes + spares);
  std::string events = fmt::format("{{at: 20min, resize: {}}}, {{at: 45min, resize: {}}}", first_size, nodes);
  for (int count = dice.between(0, 6); count > 0; --count) {
    const auto [key, rest] =
        dice.among<std::pair<const char*, const char*>>({{"slow", ", speed: 0.5, for: 10min"},
                                                         {"slow_links", ", speed: 0.1, for: 10min"},
                                                         {"crash", ""},
                                                         {"preempt", ", notice: 1min, repair: 5min"},
                                                         {"preempt", ", notice: 8s, repair: 5min"}});
    const int at = dice.between(1, 3000);
    events += fmt::format(", {{at: {}s, {}: [{}]{}}}", at, key, dice.between(0, nodes - 1), rest);
  }
  set("events", "[" + events + "]");
  const std::string kind =
      dice.among({"none", "peers", "vanilla", "vanilla", "double", "double", "group", "compute"});
  set("policies.p.redundancy", random_redundancy(dice, kind));
  set("policies.p.checkpoint.every", dice.among({"auto", "auto", "2min", "7 steps", "never"}));
  set("policies.p.checkpoint.mode", dice.among({"blocking", "async", "lazy"}));
  const std::array responses{"wait", "shrink", "replan", "templates", "reroute", "drop", "takeover"};
  const int choices = kind == "none" ? 4 : 6;
  set("policies.p.on_failure",
      responses[dice.between(0, kind == "none" || kind == "peers" ? choices - 1 : choices)]);
  set("policies.p.grow", dice.among({"always", "always", "never", "when_it_pays"}));
  set("policies.p.checkpoint.on_notice", dice.one_in(3));
  set("cluster.racks.repack", dice.one_in(2));
  set("policies.p.checkpoint.load", dice.among({"once", "once", "each"}));
  set("cluster.racks.nvlink", dice.one_in(5));
  return dice.one_in(3) ? sets : sets + random_machinery(dice, kind != "none");
}

Sets random_expert_scenario(int seed) {
  Dice dice(seed + 1'000'000);
  Sets sets = random_scenario(seed);
  std::erase_if(sets, [](const std::string& set) { return set.starts_with("events"); });
  const int tp = dice.among({1, 2});
  const int pp = dice.among({1, 2, 2, 4});
  const int dp = pp == 4 ? 2 : dice.among({2, 4});
  const int etp = dice.among({1, tp});
  const int nodes = tp * pp * dp / 2;
  const auto set = [&](const char* key, auto value) { sets.push_back(fmt::format("{}={}", key, value)); };
  set("model", "null");
  set("model", fmt::format("{{layers: 4, hidden: 2048, heads: 8, kv_heads: 1, vocab: 8192, mtp: {}, moe: "
                           "{{experts: 8, top_k: 2}}}}",
                           dice.between(0, 1)));
  set("cluster.gpu.tflops", 10);
  set("cluster.nodes", nodes);
  set("cluster.gpus_per_node", 2);
  set("training.global_batch", 2 * pp * dp);
  set("training.moe.dispatcher", dice.among({"alltoall", "deepep"}));
  set("training.moe.overlap", dice.one_in(2));
  set("layout", "null");
  set("layout", fmt::format("{{tp: {}, pp: {}, dp: {}, etp: {}, ep: {}}}", tp, pp, dp, etp,
                            tp * dp / etp / dice.among({1, 2})));
  set("layout.zero", dice.between(0, 3));
  const bool is_dual = pp > 1 && dice.one_in(2);
  set("layout.schedule", is_dual ? "dualpipe" : "1f1b");
  set("layout.recompute", dice.among({"none", "[norms, experts]", is_dual ? "full" : "{layers: 1}"}));
  set("failures.node_mtbf", fmt::format("{}min", nodes * 30));
  set("events",
      fmt::format("[{{at: 20min, resize: {}}}, {{at: 45min, resize: {}}}]", dice.between(1, nodes), nodes));
  return sets;
}

}  // namespace elsim::test
