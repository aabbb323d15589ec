#include <algorithm>
#include <set>
#include <string>

#include <fmt/format.h>

#include "sim/layout/placement.hpp"
#include "sim/scenario/read_shape.hpp"

namespace elsim::scenario {
namespace {

/// Where cp is left out, it follows tp.
std::array<Axis, 4> read_order(const Value& list) {
  std::vector<Axis> axes;
  for (const Value& item : list.items()) axes.push_back(item.choice(axis_words));
  const auto tp = std::ranges::find(axes, Axis::tp);
  if (tp != axes.end() && std::ranges::count(axes, Axis::cp) == 0) axes.insert(tp + 1, Axis::cp);
  if (!std::ranges::is_permutation(axes, ParallelOptions{}.order))
    list.fail("expected each of tp, dp and pp once, such as [tp, cp, dp, pp]");
  return {axes[0], axes[1], axes[2], axes[3]};
}

ParallelOptions read_parallel_options(const Value& section, bool zero_is_open) {
  ParallelOptions options;
  if (!zero_is_open) options.zero = static_cast<int>(section["zero"].otherwise("0").integer(0, 3));
  if (section["shard_group"]) {
    options.shard_group = section["shard_group"].count(most_gpus);
    if (!zero_is_open && options.zero == 0)
      section["shard_group"].fail("needs something to shard; set zero to 1, 2 or 3");
  }
  options.shard_master = section["shard_master"].otherwise("true").boolean();
  options.sequence_parallel = section["sequence_parallel"].otherwise("true").boolean();
  options.cp = size_or(section["cp"], 1, 1024);
  options.chunks = size_or(section["chunks"], 1, most_layers);
  options.schedule =
      section["schedule"].otherwise(options.chunks > 1 ? "interleaved" : "1f1b").choice(schedule_words);
  if (options.chunks > 1 && options.schedule != Schedule::interleaved) {
    section["schedule"].fail(fmt::format("{} chunks need the interleaved schedule", options.chunks));
  }
  options.order = read_order(section["order"].otherwise("[tp, cp, dp, pp]"));
  return options;
}

std::vector<int> read_placement(const Value& list, const planner::JobSpec& spec) {
  if (!spec.layout) list.fail("needs the layout that it places; give tp, pp and dp");
  const Cluster& cluster = spec.workload.cluster;
  std::vector<int> nodes;
  std::set<int> seen;
  for (const Value& item : list.items()) {
    nodes.push_back(static_cast<int>(item.integer(0, cluster.all_nodes() - 1)));
    if (!seen.insert(nodes.back()).second)
      item.fail(fmt::format("node {} comes twice; name each once, and ranks fill it", nodes.back()));
  }
  const int needed = nodes_of(spec.workload, *spec.layout);
  if (std::ssize(nodes) != needed)
    list.fail(fmt::format("names {} nodes, and the layout fills {}", nodes.size(), needed));
  return nodes;
}

void note_overridden(const Value& section, std::vector<std::string>& notes) {
  std::vector<Value> stages = section["stages"].items();
  for (const Value& pipeline : section["pipelines"].items())
    std::ranges::copy(pipeline["stages"].items(), std::back_inserter(stages));
  for (const std::string key : {"tp", "dp", "recompute"}) {
    const auto differs = [&](const Value& stage) {
      return (key == "recompute" && stage["recomputed"]) ||
             (stage[key] && stage[key].node().text != section[key].node().text);
    };
    if (!section[key] || std::ranges::none_of(stages, differs) ||
        std::ranges::any_of(stages, [&](const Value& stage) { return !differs(stage) && !stage[key]; }))
      continue;
    notes.push_back(fmt::format("layout.{} has no effect, since every stage has its own", key));
  }
}

}  // namespace

void read_layout(const Value& section, planner::JobSpec& spec, std::vector<std::string>& notes) {
  section.allow({"tp", "cp", "pp", "dp", "ep", "zero", "shard_group", "shard_master", "micro_batch",
                 "recompute", "sequence_parallel", "schedule", "chunks", "order", "stages", "pipelines",
                 "placement", "aceso_config"});
  const Workload& workload = spec.workload;
  const bool stated =
      section["tp"] || section["pp"] || section["dp"] || section["stages"] || section["pipelines"];
  spec.any_zero = !stated && !section["zero"];
  spec.options = read_parallel_options(section, spec.any_zero);
  if (stated) {
    Layout layout = read_shape(section, workload, spec.options);
    layout.micro_batch = size_or(section["micro_batch"], 1, workload.training.global_batch);
    layout.ep = size_or(section["ep"], 1);
    if (const auto refusal = layout_error(workload, layout)) section[refusal->key].fail(refusal->reason);
    spec.layout = layout;
    note_overridden(section, notes);
  }
  if (section["placement"]) spec.workload.cluster.pinned = read_placement(section["placement"], spec);
  for (const char* key : {"micro_batch", "recompute", "ep"}) {
    if (!stated && section[key])
      section[key].fail("is chosen along with the layout; give tp, pp or dp too, or leave it out");
  }
}

}  // namespace elsim::scenario
