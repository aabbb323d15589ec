// Builds the JSON documents of `elsim step` and `elsim memory`.

#include "analysis/inspect/step_report.hpp"
#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "sim/layout/nvlink_groups.hpp"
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
  return {{"rank", rank.rank},   {"node", rank.place.node}, {"gpu", rank.place.gpu},
          {"stage", rank.stage}, {"dp", rank.dp},           {"cp", rank.cp},
          {"tp", rank.tp},       {"ep", rank.ep},           {"shard", rank.shard}};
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

Json stage_time_json(const StageProfile& stage) {
  const auto seconds = [](std::optional<Seconds> time) { return time ? Json(time->value) : Json(); };
  return {{"time_s",
           {{"forward", stage.forward.value},
            {"backward", stage.backward.value},
            {"recompute", stage.recompute.value},
            {"idle", stage.idle.value}}},
          {"redundant_send_s", {{"previous", seconds(stage.sends[0])}, {"next", seconds(stage.sends[1])}}}};
}

Json link_json(const LinkTraffic& link, Seconds step, const std::vector<int>& nodes) {
  const LinkName& name = link.name;
  Json json{{"kind", name.kind},
            {name.is_of_rack ? "rack" : "node", name.is_of_rack ? name.owner : nodes[name.owner]}};
  if (name.index >= 0) json["index"] = name.index;
  Bytes all;
  for (const Traffic kind : traffic_kinds) {
    const Bytes bytes = link.bytes[static_cast<std::size_t>(kind)];
    if (bytes > Bytes{}) json["traffic"][output::word(kind)] = output::whole(bytes);
    all += bytes;
  }
  json["bytes"] = output::whole(all);
  json["utilization"] = all / link.bandwidth / step;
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
                                           {"utilization", traffic.utilization},
                                           {"messages", output::amount(traffic.messages)},
                                           {"message_bytes", output::whole(traffic.message)},
                                           {"inter_node", traffic.inter_node}};
  }
  body.update(layout_report_json(scenario, memory));
  body["free_send_every"] = output::or_null(step.free_interval);
  for (std::size_t stage = 0; stage < step.profile.stages.size(); ++stage)
    body["stages"][stage].update(stage_time_json(step.profile.stages[stage]));
  Json gpus;
  for (const Rank& rank : ranks_of(memory.placement))
    gpus.emplace_back(rank_json(rank))["memory_bytes"] = output::whole(memory.ranks[rank.rank].total());
  Json copies = Json::array();
  for (const auto& [from, to, bytes] : held_copies(memory.placement, memory.replication))
    copies.push_back({{"from_rank", from}, {"to_rank", to}, {"bytes", output::whole(bytes)}});
  Json links = Json::array();
  const std::vector<int> nodes = starting_nodes(scenario.job.workload, memory.layout());
  for (const LinkTraffic& link : step.profile.links)
    links.push_back(link_json(link, step.profile.time, nodes));
  body["gpus"] = std::move(gpus);
  body["copies"] = std::move(copies);
  body["links"] = std::move(links);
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
