#include <algorithm>
#include <set>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/layout/placement.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

/// The first three words stand alone, and the others can be listed together.
const Choices<Recompute> recompute_words{{"none", Recompute::none},
                                         {"selective", Recompute::selective},
                                         {"full", Recompute::full},
                                         {"attention", {Recompute::attention}},
                                         {"latent", {Recompute::latent}},
                                         {"norms", {Recompute::norms}},
                                         {"activation", {Recompute::activation}},
                                         {"mlp", {Recompute::mlp}},
                                         {"experts", {Recompute::experts}}};
constexpr std::size_t lone_words = 3;

Format recompute_format() {
  return list(
      either(words(recompute_words), {{"layers", Format::count, required,
                                       "How many of each stage's first layers are recomputed in full."}}));
}

/// If the list leaves cp out, cp comes right after tp.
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
  if (!zero_is_open) options.zero = section["zero"].count(0, 3);
  if (section["shard_group"]) {
    options.shard_group = section["shard_group"].count(most_gpus);
    if (!zero_is_open && options.zero == 0)
      section["shard_group"].fail("needs something to shard; set zero to 1, 2 or 3");
  }
  options.shard_master = section["shard_master"].boolean();
  options.sequence_parallel = section["sequence_parallel"].boolean();
  options.cp = section["cp"].count(1024);
  options.chunks = section["chunks"].count(most_layers);
  options.schedule =
      section["schedule"].otherwise(options.chunks > 1 ? "interleaved" : "1f1b").choice(schedule_words);
  if (options.chunks > 1 && options.schedule != Schedule::interleaved)
    section["schedule"].fail("{} chunks need the interleaved schedule", options.chunks);
  if (section["etp"]) options.etp = section["etp"].count(1024);
  options.order = read_order(section["order"].or_default());
  return options;
}

std::vector<int> read_placement(const Value& list, const planner::JobSpec& spec) {
  if (!spec.layout) list.fail("needs the layout that it places; give tp, pp and dp");
  const Cluster& cluster = spec.workload.cluster;
  std::vector<int> nodes;
  std::set<int> seen;
  for (const Value& item : list.items()) {
    nodes.push_back(item.count(0, cluster.all_nodes() - 1));
    if (!seen.insert(nodes.back()).second)
      item.fail("node {} comes twice; name each once, and ranks fill it", nodes.back());
  }
  const int needed = nodes_of(spec.workload, *spec.layout);
  if (std::ssize(nodes) != needed) list.fail("names {} nodes, and the layout fills {}", nodes.size(), needed);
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

Recompute read_recompute(const Value& value) {
  if (value.node().is_map()) {
    value.allow({"layers"});
    const int layers = value["layers"].count(0, most_layers);
    return layers > 0 ? Recompute{Recompute::whole_layer, layers} : Recompute::none;
  }
  if (!value.node().is_list()) return value.choice(recompute_words);
  Recompute all;
  for (const Value& item : value.items())
    all.modules |=
        item.choice(Choices<Recompute>(recompute_words.begin() + lone_words, recompute_words.end())).modules;
  return all;
}

Keys words_of(Recompute recompute) {
  Keys all;
  for (const auto& [word, each] : recompute_words) {
    if (each.modules == recompute.modules) return {word};
  }
  for (const auto& [word, each] : recompute_words | std::views::drop(lone_words)) {
    if ((each.modules & recompute.modules) != 0) all.push_back(word);
  }
  return all;
}

std::string to_text(Recompute recompute) {
  return recompute.layers > 0 ? fmt::format("{}-layer", recompute.layers)
                              : fmt::format("{}", fmt::join(words_of(recompute), "+"));
}

Key layout_key() {
  const Format stage{
      {"layers", Format::count, required, "The layers of the stage."},
      {"operators", Format::count, unset,
       "The operators of the stage, in place of `layers` for a profiled model."},
      {"tp", Format::count, derived("the layout's"), "The tensor-parallel size of the stage."},
      {"dp", Format::count, derived("the layout's"),
       "The data-parallel size of the stage. It must divide the widest stage's, and a narrower stage takes "
       "proportionally larger micro-batches."},
      {"recompute", recompute_format(), derived("the layout's"), "What the stage recomputes."},
      {"recomputed", list(Format::count), unset, "A 0 or 1 for each of the `operators`."},
      {"operator_tp", list(Format::count), derived("the stage's"),
       "The tp of each of the `operators`, which must divide the stage's. An operator with a smaller tp has "
       "that much "
       "more dp."},
      {"algorithms", list(Format::count), unset,
       "For each of the `operators`, 1 if it is split in its second way, or else 0."}};
  const Format pipeline{
      {"count", Format::count, "1", "How many pipelines of this shape there are."},
      {"batch", Format::count, required, "The sequences for all of those pipelines together."},
      {"stages", list(stage), required, "The stages of one of them."}};
  return {"layout",
          {{"tp", Format::count, "1", "The tensor-parallel size. The layout uses tp x cp x pp x dp GPUs."},
           {"cp", Format::count, "1", "The context-parallel size."},
           {"pp", Format::count, "1", "The number of pipeline stages."},
           {"dp", Format::count, derived("fills the cluster"), "The data-parallel size."},
           {"ep", Format::count, "1",
            "The expert-parallel size. ep x etp must divide the tp x cp x dp GPUs of a stage."},
           {"etp", Format::count, derived("`tp`"),
            "The tensor-parallel size of the routed experts, which then have [a grid of their "
            "own](model.md#experts)."},
           {"zero", Format::count, "0",
            "The ZeRO stage, from 0 to 3. It shards over dp x cp ranks, and experts over the ranks that hold "
            "the same ones."},
           {"shard_group", Format::count, derived("all ranks"),
            "For hybrid sharding, how many of those ranks the state is sharded over."},
           {"shard_master", Format::boolean, "true", "Whether ZeRO shards the fp32 master weights."},
           {"micro_batch", Format::count, "1",
            "The sequences in a micro-batch. A batch that does not divide is spread as evenly as possible."},
           {"recompute", recompute_format(), "none",
            "Which activations the backward pass [recomputes](model.md#recomputation): a word, a list of "
            "modules, or a map."},
           {"sequence_parallel", Format::boolean, "true",
            "Whether norms and dropout are split over the tp ranks."},
           {"schedule", words(schedule_words), derived("`1f1b`, or `interleaved` with chunks"),
            "The pipeline schedule."},
           {"chunks", Format::count, "1", "The model chunks in each stage of an interleaved schedule."},
           {"order", list(words(axis_words)), "[tp, cp, dp, pp]",
            "The order in which ranks fill nodes; the first entry varies fastest."},
           {"stages", list(stage), unset,
            "A list for stages that differ, such as `[{layers: 7, tp: 8, dp: 1}, ...]`."},
           {"pipelines", list(pipeline), unset,
            "A list for pipelines that differ. ZeRO shards within an entry, and the entries then sum their "
            "gradients."},
           {"placement", list(Format::count),
            derived("the first nodes, or those that keep [NVLink groups](model.md#racks) together"),
            "The nodes that the ranks fill, in order."},
           {"aceso_config", Format::text, unset, "A file with a [layout from Aceso](your-files.md#aceso)."}},
          derived("the fastest"),
          "The [parallelism](#layout), which a reconfiguration may change."};
}

void read_layout(const Value& section, planner::JobSpec& spec, std::vector<std::string>& notes) {
  const Workload& workload = spec.workload;
  const bool stated =
      section["tp"] || section["pp"] || section["dp"] || section["stages"] || section["pipelines"];
  spec.any_zero = !stated && !section["zero"];
  spec.options = read_parallel_options(section, spec.any_zero);
  if (section["etp"] && workload.model->experts() == 0) section["etp"].fail("the model has no experts");
  if (stated) {
    Layout layout = read_shape(section, workload, spec.options);
    layout.micro_batch = section["micro_batch"].count(workload.training.global_batch);
    layout.ep = section["ep"].count(most_gpus);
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
