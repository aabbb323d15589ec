#include "sim/scenario/read_policies.hpp"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "sim/base/input_error.hpp"
#include "sim/planner/send_interval.hpp"
#include "sim/scenario/presets.hpp"
#include "sim/scenario/read_recovery.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_policies = 64;
constexpr std::size_t longest_name = 100;

constexpr const char* usual_policies = "[checkpoint, vanilla, double]";

/// Returns the key that chooses among the registered parts, followed by the options of all of them.
template <class Kind>
Format keys_of_parts(Key chooser) {
  Format map{std::move(chooser)};
  for (const Kind& part : Registration<Kind>::all()) {
    map.keys.front().format.words.emplace_back(part.word, part.meaning);
    std::ranges::copy_if(part.options, std::back_inserter(map.keys),
                         [&](const Key& option) { return map.find(option.name) == nullptr; });
  }
  return map;
}

/// Returns the part that `chooser` names, and refuses the options that only other parts take.
template <class Kind>
const Kind& choose_part(const Value& section, const char* chooser) {
  const std::vector<Kind>& parts = Registration<Kind>::all();
  Keys names(parts.size());
  std::ranges::transform(parts, names.begin(), &Kind::word);
  const Kind& chosen = parts[section[chooser].word(names)];
  for (const Node& entry : section.node().children) {
    Keys takers;
    for (const Kind& part : parts) {
      if (std::ranges::count(part.options, entry.key, &Key::name) > 0) takers.push_back(part.word);
    }
    if (!takers.empty() && std::ranges::count(takers, chosen.word) == 0)
      section[entry.key].fail(std::string(chooser) + " " + chosen.word +
                              " has no such option; it goes with " + list_of(takers));
  }
  return chosen;
}

policy::PolicySpec read_policy(const Value& item, const Node& recovery) {
  Node base = preset(Presets::policies, item["like"].unrecorded());
  const Node* own = base.find("recovery");
  base.set("recovery", own == nullptr ? recovery : overlay(recovery, *own));
  const Value full = item.replaced(overlay(base, item.node()));
  policy::PolicySpec spec{read_name(item["name"])};
  spec.redundancy = choose_part<RedundancyKind>(full["redundancy"], "kind").make(full["redundancy"], spec);
  spec.checkpointing = choose_part<CheckpointKind>(full["checkpoint"], "mode").make(full["checkpoint"], spec);
  const auto& response = choose_part<Response>(full, "on_failure");
  spec.make = response.make(full, spec);
  spec.changes_batch = response.changes_batch;
  spec.keeps_layout = response.keeps_layout;
  for (const Modifier& modifier : Registration<Modifier>::all()) {
    if (const Value value = full[modifier.key.name]) spec.make = modifier.wrap(value, spec);
  }
  spec.recovery = read_recovery(full["recovery"]);
  return spec;
}

bool is_utf8(const std::string& text) {
  using Json = nlohmann::json;
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) ==
         Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Key policies_key() {
  const Format names = preset_names(Presets::policies);
  const Format redundancy =
      keys_of_parts<RedundancyKind>({"kind", Format::word, "none", "What a recovery may read from."});
  Format policy{
      {"name", Format::text, derived("that of `like`"), "The policy's name in results.", Affects::nothing},
      {"like", names, "checkpoint", "The preset that the policy starts from."},
      {"redundancy", either(redundancy.keys.front().format, redundancy), unset,
       "Who keeps a copy of what. A lone word is the `kind`.", Affects::copies},
      {"checkpoint",
       either(Format::text,
              keys_of_parts<CheckpointKind>({"mode", Format::word, "async", "How a checkpoint is written."})),
       unset, "When and how to write to storage. A lone value is `every`."}};
  const Format responses = keys_of_parts<Response>(
      {"on_failure", Format::word, "replan", "What the job does when it lacks nodes and no spare is free."});
  policy.keys.insert(policy.keys.end(), responses.keys.begin(), responses.keys.end());
  for (const Modifier& modifier : Registration<Modifier>::all()) policy.keys.push_back(modifier.key);
  policy.keys.push_back(recovery_key(true));
  return {"policies", list(either(names, policy)), usual_policies, "The [policies](policies.md) to compare.",
          Affects::decisions};
}

Node expand_policies(const Node& policies) {
  Node list = policies;
  if (list.kind == Node::Kind::null) list = with_origin(parse_yaml(usual_policies, ""), list.origin);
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
    expand_shorthand(item, "redundancy", "kind");
    expand_shorthand(item, "checkpoint", "every");
  }
  return list;
}

std::vector<policy::PolicySpec> read_policies(const Value& scenario, const planner::JobSpec& job) {
  const Value recovery = scenario["recovery"];
  read_recovery(recovery);
  const Value list = scenario["policies"].replaced(expand_policies(scenario["policies"].node()));
  const std::vector<Value> items = list.items();
  if (items.empty() || items.size() > most_policies) {
    list.fail("expected from 1 to 64 policies, such as [checkpoint, vanilla, double]");
  }
  std::vector<policy::PolicySpec> policies;
  std::set<std::string> names;
  for (const Value& item : items) {
    policy::PolicySpec& policy = policies.emplace_back(read_policy(item, recovery.node()));
    const policy::RedundancyTraits traits = policy.redundancy->traits();
    if (traits.listed_stages > 0 && (!job.layout || job.layout->stage_count() != traits.listed_stages)) {
      item["redundancy"]["send_every"].fail(
          "lists {} intervals, and {}; give one for each stage, or one for all", traits.listed_stages,
          job.layout ? fmt::format("the layout has {} stages", job.layout->stage_count())
                     : "no layout is stated");
    }
    if (traits.wants_best_interval) policy.redundancy = planner::with_best_interval(job, policy);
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
