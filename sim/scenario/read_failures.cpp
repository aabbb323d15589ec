#include "sim/scenario/read_failures.hpp"

#include <fmt/format.h>

#include "sim/scenario/presets.hpp"
#include "sim/scenario/sections.hpp"
#include "sim/scenario/trace/read_trace_spec.hpp"

namespace elsim::scenario {
namespace {

const Choices<faults::Duration::Distribution> distribution_words{
    {"fixed", faults::Duration::Distribution::fixed},
    {"exponential", faults::Duration::Distribution::exponential},
    {"lognormal", faults::Duration::Distribution::lognormal}};

/// The section of `failures` that states one kind of fault.
struct FaultSection {
  std::string key;
  faults::Fault::Kind kind;
  Keys keys;  // those of `fault_keys` that it takes
  std::string meaning;
};

const std::vector<FaultSection> fault_sections{
    {"racks",
     faults::Fault::Kind::rack,
     {"node_mtbf", "weibull_shape", "repair"},
     "Whole racks fail, and come back as one. `node_mtbf` is then a rack's MTBF."},
    {"bursts",
     faults::Fault::Kind::burst,
     {"node_mtbf", "size", "repair", "notice"},
     "Several nodes fail at once, and come back one by one."},
    {"software", faults::Fault::Kind::software, {"node_mtbf", "weibull_shape"}, "A node's processes crash."},
    {"preemptions",
     faults::Fault::Kind::preemption,
     {"node_mtbf", "weibull_shape", "repair", "notice"},
     "A node fails after a notice."},
    {"slow",
     faults::Fault::Kind::slow_node,
     {"node_mtbf", "weibull_shape", "speed", "for"},
     "A node's GPUs slow down for a while."},
    {"slow_links",
     faults::Fault::Kind::slow_link,
     {"node_mtbf", "weibull_shape", "speed", "for"},
     "A node's NICs slow down for a while."},
    {"hangs", faults::Fault::Kind::hang, {"node_mtbf", "weibull_shape"}, "A node's processes hang."},
    {"flaps",
     faults::Fault::Kind::flap,
     {"node_mtbf", "weibull_shape", "for"},
     "A node's link goes down for a while."},
    {"corruptions",
     faults::Fault::Kind::corruption,
     {"node_mtbf", "weibull_shape", "repair", "unnoticed"},
     "A node computes wrong results, and goes to repair once that is noticed."}};

/// Returns the declarations of those keys of a fault's section.
Format fault_keys(const Keys& names) {
  const Format duration = either(
      Format::time, {{"distribution", words(distribution_words), required, "The distribution of the time."},
                     {"mean", Format::time, required, "The mean of the time."},
                     {"median", Format::time, unset, "The median, which `lognormal` needs."}});
  Format all{
      {"node_mtbf", Format::time, required,
       "The mean time that one node runs before this kind of fault hits it, so the same value serves a "
       "cluster of any size."},
      {"weibull_shape", Format::number, "1",
       "The shape of the times between faults, from 0.2 to 20. At 1 they are exponential; below 1, a node "
       "that has just failed is likely to fail again."},
      {"size", list(Format::count), required,
       "How many nodes a burst takes, from anywhere in the cluster. Each entry of a list is as likely as the "
       "others."},
      {"repair", duration, "2h",
       "How long a node stays down, as a time or a map. A section without it takes the top-level one."},
      {"notice", Format::time, derived("`2min`, or `0s` for `bursts`"),
       "How long before it fails a node is warned."},
      {"speed", Format::number, required, "The share of full speed that a slow node keeps."},
      {"for", duration, required, "How long the slowdown or the flap lasts."},
      {"unnoticed", duration, required, "How long a corruption goes unnoticed."}};
  std::erase_if(all.keys, [&](const Key& key) { return std::ranges::count(names, key.name) == 0; });
  return all;
}

faults::Duration read_duration(const Value& value, Zero zero) {
  using enum faults::Duration::Distribution;
  if (!value.node().is_map()) return {fixed, value.long_time(zero)};
  faults::Duration duration{value["distribution"].choice(distribution_words), value["mean"].long_time(zero)};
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

/// Burst sizes may have been fitted on a larger cluster. A burst that exceeds this cluster takes all of it.
void cap_bursts(faults::Fault& fault, int nodes, std::vector<std::string>& notes) {
  if (fault.sizes.empty() || std::ranges::max(fault.sizes) <= nodes) return;
  notes.push_back(
      fmt::format("a burst of {} nodes takes the {} that there are", std::ranges::max(fault.sizes), nodes));
  for (int& size : fault.sizes) size = std::min(size, nodes);
}

void check_count(const Value& node_mtbf, const faults::Fault& fault, const planner::JobSpec& spec) {
  const Seconds pause = fault.kind == faults::Fault::Kind::burst ? Seconds{} : fault.duration.mean;
  // A run without a time limit is given up after too many failures, but slowdowns and flaps do not count as
  // failures.
  const bool is_failure = !fault.slows() && fault.kind != faults::Fault::Kind::flap;
  const Time length = spec.until.time.value_or(is_failure ? Time{} : std::chrono::hours(24));
  const Seconds mtbf = fault.node_mtbf / (fault.is_nodes_own() ? spec.lemons.mean_factor() : 1);
  const double expected = to_seconds(length) / (mtbf + pause) * spec.workload.cluster.all_nodes();
  if (expected > faults::most_failures) {
    node_mtbf.fail(
        "gives about {:.2g} failures in one run, and the most is {}; raise it or shorten until.time",
        expected, faults::most_failures);
  }
}

/// `usual_repair` applies if the section states no repair time.
faults::Fault read_fault(const Value& section, faults::Fault::Kind kind, const Value& usual_repair,
                         const planner::JobSpec& spec) {
  const Cluster& cluster = spec.workload.cluster;
  faults::Fault fault{.kind = kind, .node_mtbf = section["node_mtbf"].long_time(Zero::refused)};
  if (kind == faults::Fault::Kind::burst) {
    fault.sizes = read_burst_sizes(section["size"]);
  } else {
    fault.weibull_shape = section["weibull_shape"].number(0.2, 20);
  }
  if (fault.takes_down()) {
    const Value repair = section["repair"];
    fault.duration = read_duration(repair ? repair : repair.replaced(usual_repair.node()), Zero::allowed);
  }
  if (kind == faults::Fault::Kind::preemption || kind == faults::Fault::Kind::burst)
    fault.notice =
        to_time(section["notice"].otherwise(kind == faults::Fault::Kind::burst ? "0s" : usual_notice).time());
  if (fault.slows()) fault.speed = read_speed(section["speed"]);
  if (fault.slows() || kind == faults::Fault::Kind::flap)
    fault.duration = read_duration(section["for"], Zero::refused);
  if (kind == faults::Fault::Kind::corruption)
    fault.unnoticed = read_duration(section["unnoticed"], Zero::allowed);
  if (kind == faults::Fault::Kind::rack && fault.clocks(cluster) == 1)
    section.fail("the cluster is one rack, so this would fail every node at once; give cluster.racks.nodes");
  check_count(section["node_mtbf"], fault, spec);
  return fault;
}

faults::Maintenance read_maintenance(const Value& section, const faults::Until& until) {
  const faults::Maintenance plan{to_time(section["every"].time(Zero::refused)),
                                 to_time(section["for"].time())};
  if (plan.length >= plan.every)
    section["for"].fail("must be shorter than `every`, or the job would never train");
  if (until.time.value_or(std::chrono::hours(24)) / plan.every > faults::most_failures)
    section["every"].fail("gives more than {} stops in one run, which is the most", faults::most_failures);
  return plan;
}

}  // namespace

double read_speed(const Value& value) { return value.number(0.001, 1); }

Key failures_key() {
  Format format = fault_keys({"node_mtbf", "weibull_shape", "repair"});
  format.keys.front().fallback = unset;  // the other sections may be all that a scenario has
  const Format mixes = preset_names(Presets::fault_mixes);
  format.keys.insert(
      format.keys.begin(),
      {"like", mixes, unset, "A [published mix](#published-mixes) that the other keys change."});
  for (const FaultSection& part : fault_sections)
    format.keys.push_back({part.key, fault_keys(part.keys), off, part.meaning});
  format.keys.push_back(
      {"lemons",
       {{"share", Format::number, required, "The share of the nodes that are lemons, such as `1%`."},
        {"factor", Format::number, required,
         "How many times as often they fail, crash, hang, flap and corrupt."}},
       unset,
       "Some nodes have more faults than the stated rates, and no repair cures that."});
  format.keys.push_back(
      {"maintenance",
       {{"every", Format::time, required, "The time from the start of one maintenance to that of the next."},
        {"for", Format::time, required, "How long the job has to stand still."}},
       unset,
       "The whole cluster stops for planned maintenance."});
  std::ranges::copy(trace_keys().keys, std::back_inserter(format.keys));
  return {"failures", either(mixes, format), unset,
          "[Random failures](failures.md#rates), or a [log](failures.md#traces) of real ones.",
          Affects::runs};
}

void read_failures(const Value& given, planner::JobSpec& spec, std::vector<std::string>& notes) {
  if (!given) return;
  const Value section = with_preset(Presets::fault_mixes, given);
  const Node* stated = given.node().find("corruptions");
  if (section["corruptions"] && section["corruptions"]["unnoticed"] &&
      (stated == nullptr || stated->find("unnoticed") == nullptr))
    notes.emplace_back(
        "no source says how long a corruption goes unnoticed; failures.corruptions.unnoticed is assumed");
  const Value lemons = section["lemons"];
  if (lemons) spec.lemons = {lemons["share"].share(), lemons["factor"].number(1, 1e6)};
  if (section["maintenance"]) spec.maintenance = read_maintenance(section["maintenance"], spec.until);
  const bool traced = static_cast<bool>(section["trace"]);
  for (const std::string& key : trace_keys().names()) {
    if (section[key] && !traced)
      section[key].fail(key == "notice" ? "goes only with trace, or under preemptions or bursts"
                                        : "goes only with trace");
  }
  const Value repair = section["repair"].or_default();
  for (const FaultSection& part : fault_sections) {
    if (section[part.key]) spec.faults.push_back(read_fault(section[part.key], part.kind, repair, spec));
  }
  for (faults::Fault& fault : spec.faults) cap_bursts(fault, spec.workload.cluster.all_nodes(), notes);
  if (section["node_mtbf"] || section["weibull_shape"] ||
      (spec.faults.empty() && !traced && !spec.maintenance))
    spec.faults.push_back(read_fault(section, faults::Fault::Kind::node, repair, spec));
  if (lemons && std::ranges::none_of(spec.faults, &faults::Fault::is_nodes_own))
    lemons.fail("needs a rate to multiply; give node_mtbf, software, hangs, flaps or corruptions");
  if (traced) spec.trace = read_trace_spec(section, spec, notes);
}

}  // namespace elsim::scenario
