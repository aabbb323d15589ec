#include "analysis/documents/documents.hpp"
#include "analysis/documents/json.hpp"
#include "analysis/words.hpp"
#include "sim/layout/shares.hpp"

namespace elsim {
namespace {

Json state_json(const Memory& memory) {
  return {{"weights_bytes", whole(memory.weights)},
          {"gradients_bytes", whole(memory.gradients)},
          {"optimizer_bytes", whole(memory.optimizer)}};
}

Json held_json(const Memory& memory) {
  Json json = state_json(memory);
  json.update(Json{{"activations_bytes", whole(memory.activations)},
                   {"redundancy_bytes", whole(memory.redundancy)},
                   {"reserved_bytes", whole(memory.reserved)},
                   {"total_bytes", whole(memory.total())},
                   {"host_bytes", whole(memory.host)}});
  return json;
}

Json params_per_gpu(const Model& model, const Layout& layout, int stage) {
  return amount(std::round(held_shares(model, layout, stage).run));
}

Json rank_json(const Rank& rank) {
  return {{"rank", rank.rank}, {"node", rank.place.node}, {"gpu", rank.place.gpu}, {"stage", rank.stage},
          {"dp", rank.dp},     {"cp", rank.cp},           {"tp", rank.tp}};
}

Json module_json(const Module& module, const Layout& layout, int stage) {
  Json json{{"name", module.name},
            {"count", module.count},
            {"params", amount(module.params.total())},
            {"params_per_gpu", amount(std::round(shares_of(layout, stage, module.params).run))},
            {"activations_bytes", whole(module.kept)},
            {"children", Json::array()}};
  for (const Module& child : module.children) json["children"].push_back(module_json(child, layout, stage));
  return json;
}

/// What `step` and `memory` have in common.
Json layout_report_json(const Scenario& scenario, const MemoryReport& report) {
  const Model& model = *scenario.job.workload.model;
  Json json{{"name", scenario.name},
            {"policy", or_null(report.policy)},
            {"layout", layout_json(scenario.job.workload, report.layout())},
            {"params", amount(model.params())},
            {"active_params", amount(std::round(model.active_params()))},
            {"fits", !report.shortage},
            {"reason", or_null(report.shortage)},
            {"remedies", report.remedies}};
  const std::vector<SendEvery>& intervals = report.protection.send_every;
  for (int stage = 0; stage < report.placement.stages(); ++stage) {
    Json send_every{{"previous", nullptr}, {"next", nullptr}};
    if (!intervals.empty())
      send_every = {{"previous", intervals[stage].previous}, {"next", intervals[stage].next}};
    json["stages"].push_back({{"layers", amount(layers_of(model, report.layout().stage(stage)))},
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
    body["traffic"][word(kind)] = {{"bytes", whole(traffic.bytes)},
                                   {"exposed_s", traffic.exposed.value},
                                   {"utilization", traffic.utilization}};
  }
  body.update(layout_report_json(scenario, memory));
  for (const Rank& rank : ranks_of(memory.placement)) body["gpus"].push_back(rank_json(rank));
  return document_text(scenario, body);
}

std::string memory_json(const Scenario& scenario, const MemoryReport& report, std::optional<int> rank) {
  const Model& model = *scenario.job.workload.model;
  Json body = layout_report_json(scenario, report);
  const Rank shown = ranks_of(report.placement)[rank.value_or(0)];
  body["rank"] = rank_json(shown);
  body["rank"]["params"] = params_per_gpu(model, report.layout(), shown.stage);
  body["rank"]["memory"] = held_json(report.ranks[shown.rank]);
  const PassShape shape = report.placement.shape(report.placement.worker(shown.dp, shown.stage), 0);
  body["modules"] = module_json(group("model", model.modules(shape)), report.layout(), shown.stage);
  return document_text(scenario, body);
}

std::string zero_json(double params, int dp, const std::array<Memory, 4>& table) {
  Json json{{"version", format_version}, {"params", amount(params)}, {"dp", dp}};
  for (std::size_t zero = 0; zero < table.size(); ++zero) {
    Json row{{"stage", zero}};
    row.update(state_json(table[zero]));
    row["total_bytes"] = whole(table[zero].total());
    json["zero"].push_back(row);
  }
  return json_text(json);
}

}  // namespace elsim
