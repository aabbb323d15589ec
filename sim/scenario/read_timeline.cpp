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

/// Which of the keys the map has. It must have exactly one.
std::string one_of(const Value& map, const Keys& keys, const std::string& expected) {
  Keys given;
  for (const std::string& key : keys) {
    if (map[key]) given.push_back(key);
  }
  if (given.size() != 1) map.fail("expected exactly one of " + expected);
  return given.front();
}

faults::Until read_until(const Value& section, const Training& training) {
  section.allow({"time", "steps", "tokens"});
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
      item.fail(fmt::format("there is no node {}; nodes and spares are numbered 0 to {}", node,
                            cluster.all_nodes() - 1));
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
    value.fail(fmt::format("asks for {} nodes, and the cluster has {}; add cluster.spares to grow into", size,
                           cluster.all_nodes()));
  }
  return static_cast<int>(size);
}

/// The key that says what an event is, and the options that go with it.
struct EventKey {
  std::string key;
  faults::ScriptedEvent::Kind kind;
  Keys options;
};

const std::vector<EventKey> event_keys{
    {"fail", faults::ScriptedEvent::Kind::fail, {"repair"}},
    {"fail_rack", faults::ScriptedEvent::Kind::fail, {"repair"}},
    {"preempt", faults::ScriptedEvent::Kind::fail, {"repair", "notice"}},
    {"crash", faults::ScriptedEvent::Kind::crash, {}},
    {"slow", faults::ScriptedEvent::Kind::slow_node, {"speed", "for"}},
    {"slow_links", faults::ScriptedEvent::Kind::slow_link, {"speed", "for"}},
    {"join", faults::ScriptedEvent::Kind::join, {}},
    {"resize", faults::ScriptedEvent::Kind::resize, {}}};

const EventKey& read_event_key(const Value& item) {
  const Keys options{"repair", "notice", "speed", "for"};
  Keys kinds;
  for (const EventKey& entry : event_keys) kinds.push_back(entry.key);
  Keys all = kinds;
  all.insert(all.begin(), "at");
  all.insert(all.end(), options.begin(), options.end());
  item.allow(all);
  const std::string key = one_of(item, kinds, list_of(kinds) + ", such as {at: 2h, fail: [3]}");
  for (const std::string& option : options) {
    Keys takers;
    for (const EventKey& entry : event_keys) {
      if (std::ranges::count(entry.options, option) > 0) takers.push_back(entry.key);
    }
    if (item[option] && std::ranges::count(takers, key) == 0)
      item[option].fail("goes only with " + list_of(takers));
  }
  return *std::ranges::find(event_keys, key, &EventKey::key);
}

faults::ScriptedEvent read_event(const Value& item, const Cluster& cluster) {
  const EventKey& what = read_event_key(item);
  faults::ScriptedEvent event{.at = to_time(item["at"].long_time()), .kind = what.kind};
  if (what.key == "resize") {
    event.size = read_size(item[what.key], cluster);
  } else {
    event.nodes = (what.key == "fail_rack" ? read_racks_as_nodes : read_nodes)(item[what.key], cluster);
  }
  if (what.key == "preempt") event.notice = to_time(item["notice"].otherwise(usual_notice).time());
  if (what.key.starts_with("slow")) event.speed = read_speed(item["speed"]);
  if (item["repair"]) event.duration = to_time(item["repair"].long_time());
  if (item["for"]) event.duration = to_time(item["for"].long_time(Zero::refused));
  return event;
}

}  // namespace

void read_timeline(const Value& scenario, planner::JobSpec& spec, std::vector<std::string>& notes) {
  spec.until = read_until(scenario["until"].otherwise("{time: 24h}"), spec.workload.training);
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
