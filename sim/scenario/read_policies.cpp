#include "sim/scenario/read_policies.hpp"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "sim/scenario/presets.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_policies = 64;
constexpr std::size_t longest_name = 100;

policy::RecoveryTimes read_recovery(const Value& section) {
  section.allow({"detect", "regroup", "restart"});
  return {section["detect"].otherwise("30s").time(), section["regroup"].otherwise("15s").time(),
          section["restart"].otherwise("5min").time()};
}

policy::Policy read_policy(const Value& item, const Node& recovery, const Registry& registry) {
  item.allow({"name", "like", "redundancy", "checkpoint", "on_failure", "grow", "recovery"});
  Node base = preset(Presets::policies, item["like"].otherwise("checkpoint").unrecorded());
  base.set("recovery", recovery);
  const Value full = item.replaced(overlay(base, item.node()));
  const Value redundancy = full["redundancy"];
  const Value checkpoint = full["checkpoint"];
  policy::Policy policy{read_name(item["name"]),
                        redundancy["kind"].choice(registry.redundancy_kinds)(redundancy),
                        checkpoint["mode"].choice(registry.checkpoint_modes)(checkpoint),
                        full["on_failure"].choice(registry.responses),
                        full["grow"].choice<policy::Growth>({{"always", policy::Growth::always},
                                                             {"never", policy::Growth::refused},
                                                             {"when_it_pays", policy::Growth::when_it_pays}}),
                        read_recovery(full["recovery"])};
  if (const auto reason = policy.response->refuses(policy.redundancy->traits()))
    full["on_failure"].fail(*reason);
  return policy;
}

bool is_utf8(const std::string& text) {
  using Json = nlohmann::json;
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
         Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Node spell_out_policies(const Node& policies) {
  Node list = policies;
  if (list.kind == Node::Kind::null)
    list = with_origin(parse_yaml("[checkpoint, vanilla, double]", ""), list.origin);
  if (list.kind != Node::Kind::list)
    list = {.kind = Node::Kind::list, .children = {list}, .origin = list.origin};
  for (Node& item : list.children) {
    if (item.kind == Node::Kind::scalar) {
      Node map{.kind = Node::Kind::map, .origin = item.origin};
      map.set("like", item);
      item = map;
    }
    const Node* like = item.find("like");
    if (like != nullptr && item.find("name") == nullptr) item.set("name", *like);
    spell_out(item, "redundancy", "kind");
    spell_out(item, "checkpoint", "every");
  }
  return list;
}

std::vector<policy::Policy> read_policies(const Value& scenario, const Registry& registry) {
  const Value recovery = scenario["recovery"];
  read_recovery(recovery);
  const Value list = scenario["policies"].replaced(spell_out_policies(scenario["policies"].node()));
  const std::vector<Value> items = list.items();
  if (items.empty() || items.size() > most_policies) {
    list.fail("expected from 1 to 64 policies, such as [checkpoint, vanilla, double]");
  }
  std::vector<policy::Policy> policies;
  std::set<std::string> names;
  for (const Value& item : items) {
    policies.push_back(read_policy(item, recovery.node(), registry));
    if (!names.insert(policies.back().name).second)
      item.fail("two policies have this name; give each its own");
  }
  return policies;
}

std::string read_name(const Value& value) {
  if (!value) value.fail("missing; expected a name");
  std::string name = value.text();
  const bool control = std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7f; });
  if (name.empty() || name.size() > longest_name || control || !is_utf8(name)) {
    value.fail("expected one line of at most 100 bytes of UTF-8");
  }
  return name;
}

}  // namespace elsim::scenario
