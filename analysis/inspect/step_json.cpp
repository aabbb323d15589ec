// Builds the JSON documents of `elsim step` and `elsim memory`.

#include "analysis/inspect/step_report.hpp"
#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "sim/layout/shares.hpp"

namespace elsim::inspect {
namespace {

using output::Json;
using scenario::Scenario;

Json state_json(const Memory& memory) {
  return {{"weights_bytes", output::whole(memory.weights)},
          {"gradients_bytes", output::whole(memory.gradients)},
          {"optimizer_bytes", output::whole(memory.optimizer)}};
}

Json held_json(const Memory& memory) {
  Json json = state_json(memory);
  json.update(Json{{"activations_bytes", output::whole(memory.activations)},
                   {"redundancy_bytes", output::whole(memory.redundancy)},
                   {"reserved_bytes", output::whole(memory.reserved)},
                   {"total_bytes", output::whole(memory.total())},
                   {"host_bytes", output::whole(memory.host)}});
  return json;
}

Json params_per_gpu(const Model& model, const Layout& layout, int stage) {
  return output::amount(std::round(held_shares(model, layout, stage).run));
}

Json rank_json(const Rank& rank) {
  return {{"rank", rank.rank}, {"node", rank.place.node}, {"gpu", rank.place.gpu}, {"stage", rank.stage},
          {"dp", rank.dp},     {"cp", rank.cp},           {"tp", rank.tp}};
}

Json module_json(const Module& module, const Layout& layout, int stage) {
  Json json{{"name", module.name},
            {"count", module.count},
            {"params", output::amount(module.params.total())},
            {"params_per_gpu", output::amount(std::round(shares_of(layout, stage, module.params).run))},
            {"activations_bytes", output::whole(module.kept)},
            {"children", Json::array()}};
  for (const Module& child : module.children) json["children"].push_back(module_json(child, layout, stage));
  return json;
}

/// Returns the keys that the documents of `step` and `memory` have in common.
Json layout_report_json(const Scenario& scenario, const MemoryReport& report) {
  const Model& model = *scenario.job.workload.model;
  Json json{{"name", scenario.name},
            {"policy", output::or_null(report.policy)},
            {"layout", output::layout_json(scenario.job.workload, report.layout())},
            {"params", output::amount(model.params())},
            {"active_params", output::amount(std::round(model.active_params()))},
            {"fits", !report.shortage},
            {"reason", output::or_null(report.shortage)},
            {"remedies", report.remedies}};
  const std::vector<SendEvery>& intervals = report.replication.send_every;
  for (int stage = 0; stage < report.placement.stages(); ++stage) {
    Json send_every{{"previous", nullptr}, {"next", nullptr}};
    if (!intervals.empty())
      send_every = {{"previous", intervals[stage].previous}, {"next", intervals[stage].next}};
    json["stages"].push_back({{"layers", output::amount(layers_of(model, report.layout().stage(stage)))},
                              {"params", params_per_gpu(model, report.layout(), stage)},
                              {"send_every", send_every},
                              {"memory", held_json(report.stages[stage])}});
  }
  return json;
}

}  // namespace

std::string step_json(const Scenario& scenario, const MemoryReport& memory, const StepReport& step) {
  Json body{{"step_s", step.profile.time.value},      {"estimate_s", step.estimate.value},
            {"tokens_per_s", step.tokens_per_second}, {"mfu", step.mfu},
            {"bubble", step.profile.bubble},          {"warnings", step.warnings}};
  for (const Traffic kind : traffic_kinds) {
    const TrafficProfile& traffic = step.profile.traffic[static_cast<std::size_t>(kind)];
    body["traffic"][output::word(kind)] = {{"bytes", output::whole(traffic.bytes)},
                                           {"exposed_s", traffic.exposed.value},
                                           {"utilization", traffic.utilization}};
  }
  body.update(layout_report_json(scenario, memory));
  for (const Rank& rank : ranks_of(memory.placement)) body["gpus"].push_back(rank_json(rank));
  return output::document_text(scenario, body);
}

std::string memory_json(const Scenario& scenario, const MemoryReport& report, std::optional<int> rank) {
  const Model& model = *scenario.job.workload.model;
  Json body = layout_report_json(scenario, report);
  const Rank shown = ranks_of(report.placement)[rank.value_or(0)];
  body["rank"] = rank_json(shown);
  body["rank"]["params"] = params_per_gpu(model, report.layout(), shown.stage);
  body["rank"]["memory"] = held_json(report.ranks[shown.rank]);
  body["modules"] = module_json(modules_of(report.placement, shown), report.layout(), shown.stage);
  return output::document_text(scenario, body);
}

std::string zero_json(double params, int dp, const std::array<Memory, 4>& table) {
  Json json{{"version", scenario::format_version}, {"params", output::amount(params)}, {"dp", dp}};
  for (std::size_t zero = 0; zero < table.size(); ++zero) {
    Json row{{"stage", zero}};
    row.update(state_json(table[zero]));
    row["total_bytes"] = output::whole(table[zero].total());
    json["zero"].push_back(row);
  }
  return output::json_text(json);
}

}  // namespace elsim::inspect
