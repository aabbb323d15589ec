#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "sim/base/input_error.hpp"
#include "sim/scenario/read_failures.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_victims = 10'000'000;
constexpr std::int64_t most_steps = 1'000'000'000'000'000;
constexpr std::int64_t most_tokens = 1'000'000'000'000'000'000;

/// Returns which of the keys the map has. It must have exactly one.
std::string one_of(const Value& map, const Keys& keys, const std::string& expected) {
  Keys given;
  for (const std::string& key : keys) {
    if (map[key]) given.push_back(key);
  }
  if (given.size() != 1) map.fail("expected exactly one of " + expected);
  return given.front();
}

faults::Until read_until(const Value& section, const Training& training) {
  const std::string key =
      one_of(section, {"time", "steps", "tokens"}, "time, steps and tokens, such as {time: 24h}");
  if (key == "steps") return {.steps = section[key].integer(1, most_steps)};
  if (key == "tokens")
    return {.steps = (section[key].integer(1, most_tokens) - 1) / training.tokens_per_step() + 1,
            .in_tokens = true};
  return {.time = to_time(section[key].time(Zero::refused))};
}

std::vector<int> read_nodes(const Value& list, const Cluster& cluster) {
  std::vector<int> nodes;
  for (const Value& item : list.items()) {
    const std::int64_t node = item.integer(0, most_steps);
    if (node >= cluster.all_nodes()) {
      item.fail("there is no node {}; nodes and spares are numbered 0 to {}", node, cluster.all_nodes() - 1);
    }
    nodes.push_back(static_cast<int>(node));
  }
  if (nodes.empty()) list.fail("expected at least one node, such as [3]");
  return nodes;
}

std::vector<int> read_racks_as_nodes(const Value& list, const Cluster& cluster) {
  const int racks = (cluster.all_nodes() - 1) / cluster.racks.nodes + 1;
  std::vector<int> nodes;
  for (const Value& item : list.items()) {
    const std::int64_t rack = item.integer(0, most_steps);
    if (rack >= racks) {
      item.fail(
          racks == 1
              ? fmt::format(
                    "there is no rack {}; all nodes are in rack 0 unless cluster.racks.nodes is given", rack)
              : fmt::format("there is no rack {}; racks are numbered 0 to {}", rack, racks - 1));
    }
    std::ranges::copy(faults::nodes_in_rack(cluster, static_cast<int>(rack)), std::back_inserter(nodes));
    if (std::ssize(nodes) > cluster.all_nodes()) list.fail("names a rack twice");
  }
  if (nodes.empty()) list.fail("expected a rack, such as 1");
  return nodes;
}

int read_size(const Value& value, const Cluster& cluster) {
  const std::int64_t size = value.integer(1, most_steps);
  if (size > cluster.all_nodes()) {
    value.fail("asks for {} nodes, and the cluster has {}; add cluster.spares to grow into", size,
               cluster.all_nodes());
  }
  return static_cast<int>(size);
}

/// A key that says what kind an event is, and the options that go with it.
struct EventKey {
  std::string key;
  faults::ScriptedEvent::Kind kind;
  Keys options;
  std::string meaning;
};

const std::vector<EventKey> event_keys{
    {"fail", faults::ScriptedEvent::Kind::fail, {"repair"}, "The nodes that go down."},
    {"fail_rack", faults::ScriptedEvent::Kind::fail, {"repair"}, "The racks that go down, numbered from 0."},
    {"preempt",
     faults::ScriptedEvent::Kind::fail,
     {"repair", "notice"},
     "The nodes that get a notice, and then go down."},
    {"crash", faults::ScriptedEvent::Kind::crash, {}, "The nodes whose processes die."},
    {"slow", faults::ScriptedEvent::Kind::slow_node, {"speed", "for"}, "The nodes whose GPUs slow down."},
    {"slow_links",
     faults::ScriptedEvent::Kind::slow_link,
     {"speed", "for"},
     "The nodes whose NICs slow down."},
    {"join",
     faults::ScriptedEvent::Kind::join,
     {},
     "The nodes that come back. A join also withdraws a notice."},
    {"resize", faults::ScriptedEvent::Kind::resize, {}, "How many nodes the job is to use from now on."},
    {"hang", faults::ScriptedEvent::Kind::hang, {}, "The nodes whose processes hang."},
    {"flap", faults::ScriptedEvent::Kind::flap, {"for"}, "The nodes whose links go down for a while."},
    {"corrupt",
     faults::ScriptedEvent::Kind::corrupt,
     {"unnoticed", "repair"},
     "The nodes that compute wrong results from now on."},
    {"maintain",
     faults::ScriptedEvent::Kind::maintain,
     {},
     "How long the job has to stand still for maintenance."}};

const EventKey& read_event_key(const Value& item) {
  Keys kinds;
  for (const EventKey& entry : event_keys) kinds.push_back(entry.key);

  const std::string key = one_of(item, kinds, list_of(kinds) + ", such as {at: 2h, fail: [3]}");
  for (const Node& given : item.node().children) {
    const std::string& option = given.key;
    Keys takers;
    for (const EventKey& entry : event_keys) {
      if (std::ranges::count(entry.options, option) > 0) takers.push_back(entry.key);
    }
    if (item[option] && !takers.empty() && std::ranges::count(takers, key) == 0)
      item[option].fail("goes only with " + list_of(takers));
  }
  return *std::ranges::find(event_keys, key, &EventKey::key);
}

faults::ScriptedEvent read_event(const Value& item, const Cluster& cluster) {
  const EventKey& what = read_event_key(item);
  faults::ScriptedEvent event{.at = to_time(item["at"].long_time()), .kind = what.kind};
  if (what.key == "resize") {
    event.size = read_size(item[what.key], cluster);
  } else if (what.key == "maintain") {
    event.duration = to_time(item[what.key].time());
  } else {
    event.nodes = (what.key == "fail_rack" ? read_racks_as_nodes : read_nodes)(item[what.key], cluster);
  }
  if (what.key == "preempt") event.notice = to_time(item["notice"].time());
  if (what.key.starts_with("slow")) event.speed = read_speed(item["speed"]);
  if (item["repair"]) event.duration = to_time(item["repair"].long_time());
  if (what.key == "corrupt") event.notice = to_time(item["unnoticed"].long_time());
  if (item["for"] || what.key == "flap") event.duration = to_time(item["for"].long_time(Zero::refused));
  return event;
}

}  // namespace

Key until_key() {
  return {
      "until",
      {{"time", Format::time, unset, "The run ends after this time. At most ten years are simulated."},
       {"steps", Format::count, unset, "The run ends after this many steps."},
       {"tokens", Format::count, unset, "The run ends after this many tokens, rounded up to whole batches."}},
      "{time: 24h}",
      "The end of a run, as one of three keys.",
      Affects::runs};
}

Key events_key() {
  Format event{{"at", Format::time, required, "When the event happens."}};
  for (const EventKey& entry : event_keys) {
    const Format format = entry.key == "resize" ? Format::count : list(Format::count);
    event.keys.push_back({entry.key, entry.key == "maintain" ? Format::time : format, unset, entry.meaning});
  }
  event.keys.insert(
      event.keys.end(),
      {{"repair", Format::time, derived("until a `join`"), "How long the nodes stay down."},
       {"notice", Format::time, usual_notice, "How long after `at` the preempted nodes go down."},
       {"speed", Format::number, unset, "The share of full speed that slow nodes keep."},
       {"for", Format::time, derived("to the end, unless it is a flap"),
        "How long the slowdown or the flap lasts."},
       {"unnoticed", Format::time, required, "How long the corruption goes unnoticed."}});
  return {"events", list(event), unset, "A list of [scripted events](failures.md#scripted-events).",
          Affects::runs};
}

void read_timeline(const Value& scenario, planner::JobSpec& spec, std::vector<std::string>& notes) {
  spec.until = read_until(scenario["until"].or_default(), spec.workload.training);
  read_failures(scenario["failures"], spec, notes);
  std::size_t victims = 0;
  for (const Value& item : scenario["events"].items()) {
    victims += spec.events.emplace_back(read_event(item, spec.workload.cluster)).nodes.size();
    if (victims > most_victims)
      item.fail("the events up to here befall more than ten million nodes, which is the most");
  }
  const Time end = spec.until.time.value_or(longest_run);
  const auto late =
      std::ranges::count_if(spec.events, [&](const faults::ScriptedEvent& event) { return event.at >= end; });
  if (late > 0) {
    notes.push_back(
        fmt::format("the run ends at {}, before {} of its events", to_text(to_seconds(end)), late));
  }
}

}  // namespace elsim::scenario
