#include "analysis/launch/draft.hpp"

#include <algorithm>

#include <boost/algorithm/string.hpp>

#include "sim/base/lists.hpp"
#include "sim/layout/memory.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/import/launch_file.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::launch {
namespace {

using scenario::Node;
using scenario::Value;

constexpr int usual_node_size = 8;

struct JobSize {
  int nodes = 1;
  int gpus_per_node = usual_node_size;
};

JobSize size_of_job(const Request& request, const Value& stated, std::vector<std::string>& notes) {
  const int gpus = scenario::count_or(stated["gpus"], 0);
  const int usual = gpus > 0 ? std::min(gpus, usual_node_size) : usual_node_size;
  const int each =
      request.gpus_per_node ? *request.gpus_per_node : stated["gpus_per_node"].otherwise(usual).count(256);
  if (!request.nodes && !stated["nodes"] && gpus == 0)
    scenario::fail_at(request.file, "does not say how many nodes the job has; give --nodes");
  if (!request.gpus_per_node && !stated["gpus_per_node"])
    notes.push_back(fmt::format("{} GPUs in a node are assumed; --gpus-per-node changes that", each));
  if (request.nodes) return {*request.nodes, each};
  return {stated["nodes"].otherwise(divide_up(gpus, each)).count(scenario::most_gpus), each};
}

Node model_of(const Request& request, const scenario::LaunchFile& launch, const Value& stated,
              std::vector<std::string>& notes) {
  if (std::error_code ignored; request.model && std::filesystem::exists(*request.model, ignored))
    return *scenario::import_hugging_face(*request.model, notes).root().find("model");
  if (request.model) return {.kind = Node::Kind::scalar, .text = *request.model, .origin = "--model"};
  const Node* const flavors = scenario::format_table(launch.format).find("flavors");
  const Node* const flavor = flavors != nullptr ? flavors->find(stated["flavor"].node().text) : nullptr;
  return flavor != nullptr ? with_origin(*flavor, request.file) : Node{};
}

/// Removes the keys that have their default, and the sections that this leaves empty.
void drop_defaults(Node& section, const scenario::Key& declaration) {
  static const scenario::Keys always_shown{"seq_len", "global_batch", "precision",   "framework", "tp",
                                           "pp",      "zero",         "micro_batch", "recompute", "version"};
  for (Node& entry : section.children) {
    const scenario::Key* const key = declaration.format.find(entry.key);
    if (key == nullptr || std::ranges::count(always_shown, entry.key) > 0) continue;
    if (entry.is_map()) drop_defaults(entry, *key);
    const bool is_usual =
        entry.is_scalar() ? boost::iequals(entry.text, key->fallback.yaml) : entry.children.empty();
    if (is_usual) entry.kind = Node::Kind::null;
  }
  std::erase_if(section.children, [](const Node& entry) { return entry.kind == Node::Kind::null; });
}

void add_study(const Value& stated, scenario::Fragment& draft) {
  const int every = scenario::count_or(stated["save_every"], 0);
  const std::string today =
      fmt::format("{{name: today, on_failure: wait, checkpoint: {{every: {} steps, mode: {}}}}}", every,
                  scenario::is_true(stated["saves_async"].node()) ? "async" : "blocking");
  draft.set("until", "{time: 30d}");
  draft.set("failures", "{like: llama-3, repair: 1h}");
  draft.set("recovery", "{stack: plain}");
  draft.set("policies",
            fmt::format("[{}{}{{like: checkpoint, on_failure: wait}}, {{like: vanilla, on_failure: wait, "
                        "redundancy: {{send_every: best}}}}]",
                        every > 0 ? today : "", every > 0 ? ", " : ""));
}

void require(const Node& document, const Request& request) {
  const Value root(document);
  if (!root["model"])
    scenario::fail_at(request.file,
                      "names no model that elsim knows; give --model with a preset or a config.json");
  const bool has_dimensions = root["model"].node().is_map() && !root["model"]["like"];
  if (has_dimensions && !root["model"]["vocab"])
    scenario::fail_at(
        request.file,
        "leaves the vocabulary to its tokenizer; give its size, as in --set model.vocab=128256");
  for (const auto& [section, key] :
       {std::pair("training", "seq_len"), {"training", "global_batch"}, {"layout", "micro_batch"}}) {
    if (!root[section][key])
      scenario::fail_at(request.file, "does not give {0}.{1}; add --set {0}.{1}=N", section, key);
  }
}

/// Returns a note if the job does not fit on the GPUs that it is given.
std::optional<std::string> shortage_of(const planner::JobSpec& job) {
  const Placement placement(job.workload, job.layout.value_or(Layout{}));
  const std::optional<std::string> shortage =
      memory_shortage(job.workload.cluster, memory_by_stage(placement, {}));
  return shortage ? std::optional(*shortage + "; check --gpu, and see 'elsim memory'") : std::nullopt;
}

}  // namespace

Draft draft_scenario(const Request& request) {
  scenario::Variables variables;
  if (request.nodes)
    variables["SLURM_NNODES"] = variables["SLURM_JOB_NUM_NODES"] = std::to_string(*request.nodes);
  if (request.gpus_per_node)
    variables["SLURM_GPUS_ON_NODE"] = variables["SLURM_GPUS_PER_NODE"] =
        std::to_string(*request.gpus_per_node);
  const scenario::LaunchFile launch = scenario::load_launch_file(request.file, variables);
  Draft draft{request.file.filename(),
              scenario::format_table(launch.format).find("name")->text,
              {},
              {},
              launch.notes};
  const Value stated(translate(launch).keys("launch").root());
  const JobSize size = size_of_job(request, stated, draft.notes);
  const std::int64_t gpus = std::int64_t{size.nodes} * size.gpus_per_node;
  const scenario::Translation options =
      translate(launch, static_cast<int>(std::min<std::int64_t>(gpus, scenario::most_gpus)));
  std::ranges::copy(options.notes(), std::back_inserter(draft.notes));
  if (!request.gpu)
    draft.notes.emplace_back(
        "the GPU is assumed to be an h100-80gb, whatever the file asks of Slurm; --gpu changes that");

  scenario::Fragment outline(request.file);
  outline.set("version", scenario::format_version);
  outline.set("model", "null");
  outline.copy(
      "cluster.gpu",
      Value({.kind = Node::Kind::scalar, .text = request.gpu.value_or("h100-80gb"), .origin = "--gpu"}));
  outline.set("cluster.nodes", size.nodes);
  outline.set("cluster.gpus_per_node", size.gpus_per_node);
  for (const char* section : {"training", "layout"}) outline.set(section, "null");
  add_study(stated, outline);
  Node& document = draft.document = overlay(options.keys().root(), outline.root());
  if (const Node model = model_of(request, launch, stated, draft.notes); model.kind != Node::Kind::null)
    document.set("model", model);
  for (const char* section : {"model", "training", "layout"})
    drop_defaults(*document.find(section), *scenario::scenario_key().format.find(section));
  for (const scenario::Override& change : request.overrides) apply(change, document);
  require(document, request);

  draft.scenario = scenario::read_scenario(document, "imported");
  if (Node* layout = document.find("layout"); layout->find("dp") == nullptr && layout->find("tp") != nullptr)
    layout->set("dp", {.kind = Node::Kind::scalar,
                       .text = draft.scenario.resolved.text_of("layout.dp").value_or("1")});
  std::ranges::copy(draft.scenario.notes, std::back_inserter(draft.notes));
  if (const std::optional<std::string> shortage = shortage_of(draft.scenario.job))
    draft.notes.push_back(*shortage);
  return draft;
}

}  // namespace elsim::launch
