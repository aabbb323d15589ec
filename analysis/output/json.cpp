#include "analysis/output/json.hpp"

#include "sim/scenario/sections.hpp"

namespace elsim::output {
namespace {

Json resolved_json(const scenario::Resolved& resolved) {
  Json root;
  for (const scenario::Resolved::Entry& entry : resolved.entries) {
    Json* at = &root;
    for (const std::string& step : entry.path)
      at = step.starts_with('#') ? &(*at)[std::stoul(step.substr(1))] : &(*at)[step];
    *at = entry.is_literal ? Json::parse(entry.text) : Json(entry.text);
  }
  return root;
}

Json recompute_json(Recompute recompute) {
  if (recompute.layers > 0) return {{"layers", recompute.layers}};
  const scenario::Keys words = scenario::words_of(recompute);
  return words.size() == 1 ? Json(words.front()) : Json(words);
}

Json stage_json(const Model& model, const Layout& layout, int index) {
  const Stage& stage = layout.stage(index);
  Json json{{"tp", stage.tp}, {"dp", layout.replicas(index)}};
  if (stage.operators.empty()) {
    json["layers"] = amount(layers_of(model, stage));
    json["recompute"] = recompute_json(stage.recompute);
    return json;
  }
  json["operators"] = stage.operators.size();
  const auto has_own_tp = [&](const OperatorChoice& choice) { return choice.tp != stage.tp; };
  const bool lists_tp = std::ranges::any_of(stage.operators, has_own_tp);
  const bool lists_algorithms = std::ranges::count(stage.operators, 1, &OperatorChoice::algorithm) > 0;
  for (const OperatorChoice& choice : stage.operators) {
    json["recomputed"].push_back(choice.recomputed ? 1 : 0);
    if (lists_tp) json["operator_tp"].push_back(choice.tp);
    if (lists_algorithms) json["algorithms"].push_back(choice.algorithm);
  }
  return json;
}

Json stages_json(const Model& model, const Layout& layout) {
  Json list;
  for (int stage = 0; stage < layout.stage_count(); ++stage) list.push_back(stage_json(model, layout, stage));
  return list;
}

}  // namespace

void add_members(Json& object, Json more) {
  for (const auto& [key, value] : more.items()) object[key] = std::move(value);
}

Json amount(double value) {
  constexpr double largest = 9e18;
  return value == std::round(value) && std::abs(value) < largest ? Json(std::llround(value)) : Json(value);
}

Json layout_json(const Workload& workload, const Layout& layout) {
  const Grid grid = layout.grid();
  const ParallelOptions& options = layout.options;
  Json json;
  Layout plain = layout.whole();
  plain.pipelines.front().batch = workload.training.global_batch;
  if (is_rectangle(workload, plain)) {
    json = {{"tp", grid.tp}, {"pp", grid.pp}, {"dp", grid.dp}, {"recompute", recompute_json(grid.recompute)}};
  } else if (layout.pipelines.size() == 1) {
    json["stages"] = stages_json(*workload.model, layout);
  } else {
    for (Pipeline pipeline : layout.pipelines) {
      const int count = std::exchange(pipeline.count, 1);
      json["pipelines"].push_back({{"count", count},
                                   {"batch", pipeline.batch},
                                   {"stages", stages_json(*workload.model, layout.with_only(pipeline))}});
    }
  }
  // These two keys appear only after nodes are lost. A scenario cannot state them.
  if (!layout.vacant.empty()) json["vacant"] = layout.vacant;
  if (layout.batch() != workload.training.global_batch) json["batch"] = layout.batch();
  json.update(Json{{"cp", options.cp}, {"ep", layout.ep}, {"zero", options.zero}});
  if (options.etp > 0) json["etp"] = options.etp;
  if (options.shard_group > 0 && options.zero > 0) json["shard_group"] = options.shard_group;
  json.update(Json{{"shard_master", options.shard_master},
                   {"micro_batch", grid.micro_batch},
                   {"sequence_parallel", options.sequence_parallel},
                   {"schedule", scenario::word_for(scenario::schedule_words, options.schedule)},
                   {"chunks", options.chunks}});
  for (const Axis axis : options.order)
    json["order"].push_back(scenario::word_for(scenario::axis_words, axis));
  return json;
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string document_text(const scenario::Scenario& scenario, const Json& body) {
  Json document{{"version", scenario::format_version}};
  document.update(body);
  document["notes"] = scenario.notes;
  document["scenario"] = resolved_json(scenario.resolved);
  return json_text(document);
}

}  // namespace elsim::output
