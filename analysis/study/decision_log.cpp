// Turns the calls of a policy into the lines of decisions.jsonl.

#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "analysis/study/records.hpp"

namespace elsim::study {
namespace {

// These words are in the order of the variants' alternatives.
constexpr std::array event_words{"started",          "fault_detected",    "spares_failed",
                                 "nodes_ready",      "preemption_notice", "speed_changed",
                                 "resize_requested", "recovery_started",  "recovery_ended",
                                 "timer_fired",      "maintenance_ended", "nodes_prepared"};
constexpr std::array action_words{"recover", "suspend", "save_now", "set_timer", "prepare"};
static_assert(event_words.size() == std::variant_size_v<policy::Event>);
static_assert(action_words.size() == std::variant_size_v<policy::Action>);

output::Json cost_json(const policy::RecoveryCost& cost) {
  output::Json json{{"total_s", to_seconds(cost.time.total()).value},
                    {"steps_lost", cost.steps_lost},
                    {"time_s", output::Json::object()}};
  for (const Phase phase : output::reconfiguration_phases) {
    if (cost.time[phase] != Time{}) json["time_s"][output::word(phase)] = to_seconds(cost.time[phase]).value;
  }
  return json;
}

/// Returns an event or an action with the fields that it has.
template <class Variant>
output::Json message_json(const char* kind, const char* word, const Variant& message) {
  output::Json json{{kind, word}};
  const auto add_fields = [&](const auto& each) {
    if constexpr (requires { each.nodes; }) json["nodes"] = each.nodes;
    if constexpr (requires { each.fault; }) json["fault"] = output::word(each.fault);
    if constexpr (requires { each.planned; }) json["planned"] = cost_json(each.planned);
    if constexpr (requires { each.actual; }) json["actual"] = cost_json(each.actual);
    if constexpr (requires { each.layout; }) json["layout"] = output::describe(each.layout);
    if constexpr (requires { each.limits; }) {
      json["avoid"] = each.limits.avoid;
      if (const std::optional<std::vector<int>>& only = each.limits.only) json["only"] = *only;
    }
    if constexpr (requires { each.scope; })
      json["stops"] = each.scope == policy::Scope::job ? "job" : "group";
    if constexpr (requires { each.after; }) json["after_s"] = each.after.value;
  };
  std::visit(add_fields, message);
  return json;
}

}  // namespace

std::string decision_line(const job::Decision& decision) {
  output::Json json{{"at_s", to_seconds(decision.at).value}, {"step", decision.step}};
  for (const char* list : {"events", "weighed", "actions"}) json[list] = output::Json::array();
  for (const policy::Event& event : decision.events)
    json["events"].push_back(message_json("event", event_words[event.index()], event));
  for (const auto& [layout, estimate] : decision.weighed) {
    json["weighed"].push_back({{"layout", output::describe(layout)},
                               {"step_s", estimate.step.value},
                               {"planned", cost_json(estimate.cost)}});
  }
  for (const policy::Action& action : decision.actions)
    json["actions"].push_back(message_json("action", action_words[action.index()], action));
  return json.dump();
}

}  // namespace elsim::study
