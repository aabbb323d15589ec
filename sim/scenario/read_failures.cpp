#include "sim/scenario/read_failures.hpp"

#include <fmt/format.h>

#include "sim/scenario/sections.hpp"
#include "sim/scenario/trace/read_trace_spec.hpp"

namespace elsim::scenario {
namespace {

/// The section of `failures` that states a kind of fault, and its keys.
struct FaultSection {
  std::string key;
  faults::Fault::Kind kind;
  Keys keys;
};

const std::vector<FaultSection> fault_sections{
    {"racks", faults::Fault::Kind::rack, {"node_mtbf", "weibull_shape", "repair"}},
    {"bursts", faults::Fault::Kind::burst, {"node_mtbf", "size", "repair", "notice"}},
    {"software", faults::Fault::Kind::software, {"node_mtbf", "weibull_shape"}},
    {"preemptions", faults::Fault::Kind::preemption, {"node_mtbf", "weibull_shape", "repair", "notice"}},
    {"slow", faults::Fault::Kind::slow_node, {"node_mtbf", "weibull_shape", "speed", "for"}},
    {"slow_links", faults::Fault::Kind::slow_link, {"node_mtbf", "weibull_shape", "speed", "for"}}};

faults::Duration read_duration(const Value& value, Zero zero) {
  using enum faults::Duration::Distribution;
  if (!value.node().is_map()) return {fixed, value.long_time(zero)};
  value.allow({"distribution", "mean", "median"});
  faults::Duration duration{value["distribution"].choice<faults::Duration::Distribution>(
                                {{"fixed", fixed}, {"exponential", exponential}, {"lognormal", lognormal}}),
                            value["mean"].long_time(zero)};
  if (duration.distribution == lognormal) {
    duration.median = value["median"].long_time(Zero::refused);
    if (duration.median > duration.mean)
      value["median"].fail("cannot be above the mean in a log-normal distribution");
  } else if (value["median"]) {
    value["median"].fail("goes only with distribution: lognormal");
  }
  return duration;
}

std::vector<int> read_burst_sizes(const Value& list) {
  std::vector<int> sizes;
  for (const Value& item : list.items()) sizes.push_back(item.count(most_gpus));
  if (sizes.empty()) list.fail("missing; expected how many nodes a burst takes, such as 4 or [2, 2, 8]");
  return sizes;
}

/// Sizes that were fitted on a larger cluster still hold: such a burst takes all of this one.
void cap_bursts(faults::Fault& fault, int nodes, std::vector<std::string>& notes) {
  if (fault.sizes.empty() || std::ranges::max(fault.sizes) <= nodes) return;
  notes.push_back(
      fmt::format("a burst of {} nodes takes the {} that there are", std::ranges::max(fault.sizes), nodes));
  for (int& size : fault.sizes) size = std::min(size, nodes);
}

void check_count(const Value& node_mtbf, const faults::Fault& fault, const planner::JobSpec& spec) {
  const Seconds pause = fault.kind == faults::Fault::Kind::burst ? Seconds{} : fault.duration.mean;
  // A run with no set end is given up after too many failures, but slow spells are none.
  const Time length = spec.until.time.value_or(fault.slows() ? std::chrono::hours(24) : Time{});
  const double expected = to_seconds(length) / (fault.node_mtbf + pause) * spec.workload.cluster.all_nodes();
  if (expected > faults::most_failures) {
    node_mtbf.fail(fmt::format(
        "gives about {:.2g} failures in one run, and the most is {}; raise it or shorten until.time",
        expected, faults::most_failures));
  }
}

/// `usual_repair` is for a section that states none.
faults::Fault read_fault(const Value& section, faults::Fault::Kind kind, const Value& usual_repair,
                         const planner::JobSpec& spec) {
  const Cluster& cluster = spec.workload.cluster;
  faults::Fault fault{.kind = kind, .node_mtbf = section["node_mtbf"].long_time(Zero::refused)};
  if (kind == faults::Fault::Kind::burst) {
    fault.sizes = read_burst_sizes(section["size"]);
  } else {
    fault.weibull_shape = section["weibull_shape"].otherwise("1").number(0.2, 20);
  }
  if (fault.takes_down()) {
    const Value repair = section["repair"];
    fault.duration = read_duration(repair ? repair : repair.replaced(usual_repair.node()), Zero::allowed);
  }
  if (kind == faults::Fault::Kind::preemption || kind == faults::Fault::Kind::burst)
    fault.notice =
        to_time(section["notice"].otherwise(kind == faults::Fault::Kind::burst ? "0s" : usual_notice).time());
  if (fault.slows()) {
    fault.speed = read_speed(section["speed"]);
    fault.duration = read_duration(section["for"], Zero::refused);
  }
  if (kind == faults::Fault::Kind::rack && fault.clocks(cluster) == 1)
    section.fail("the cluster is one rack, so this would fail every node at once; give cluster.racks.nodes");
  check_count(section["node_mtbf"], fault, spec);
  return fault;
}

}  // namespace

double read_speed(const Value& value) { return value.number(0.001, 1); }

void read_failures(const Value& section, planner::JobSpec& spec, std::vector<std::string>& notes) {
  if (!section) return;
  Keys keys{"node_mtbf", "weibull_shape", "repair"};
  for (const FaultSection& part : fault_sections) keys.push_back(part.key);
  keys.emplace_back("trace");
  keys.insert(keys.end(), trace_keys.begin(), trace_keys.end());
  section.allow(keys);
  const bool traced = static_cast<bool>(section["trace"]);
  for (const std::string& key : trace_keys) {
    if (section[key] && !traced)
      section[key].fail(key == "notice" ? "goes only with trace, or under preemptions or bursts"
                                        : "goes only with trace");
  }
  const Value repair = section["repair"].otherwise("2h");
  for (const FaultSection& part : fault_sections) {
    if (section[part.key])
      spec.faults.push_back(read_fault(section[part.key].allow(part.keys), part.kind, repair, spec));
  }
  for (faults::Fault& fault : spec.faults) cap_bursts(fault, spec.workload.cluster.all_nodes(), notes);
  if (section["node_mtbf"] || section["weibull_shape"] || (spec.faults.empty() && !traced))
    spec.faults.push_back(read_fault(section, faults::Fault::Kind::node, repair, spec));
  if (traced) spec.trace = read_trace_spec(section, spec, notes);
}

}  // namespace elsim::scenario
