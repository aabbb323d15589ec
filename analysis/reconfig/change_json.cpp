// Builds the JSON documents of `elsim reconfig`.

#include "analysis/output/chrome_trace.hpp"
#include "analysis/output/words.hpp"
#include "analysis/reconfig/change_report.hpp"

namespace elsim::reconfig {
namespace {

constexpr std::array link_words{
    "nic_out",       "nic_in",       "intra_node_out", "intra_node_in",     "pcie_out",
    "pcie_in",       "uplink_out",   "uplink_in",      "storage_read",      "storage_write",
    "storage_port",  "disk_read",    "disk_write",     "software_snapshot", "software_save",
    "software_load", "software_move"};

output::Json number_or_null(int number) { return number < 0 ? output::Json() : output::Json(number); }

output::Json layout_or_null(const Workload& workload, const std::optional<Layout>& layout) {
  return layout ? output::layout_json(workload, *layout) : output::Json();
}

output::Json change_phases_json(const TimeByPhase& time) {
  output::Json json;
  for (const Phase phase : change_phases) json[output::word(phase)] = to_seconds(time[phase]).value;
  return json;
}

output::Json transfers_json(const transfer::TransferPlan& plan, const NodeChange& change) {
  output::Json list = output::Json::array();
  for (const auto& [slice, from, to, bytes, relay, hops] : plan.transfers) {
    output::Json& item = list.emplace_back();
    item["state"] = state_words[static_cast<std::size_t>(slice.kind)];
    item["part"] = slice.part == Part::dense ? "dense" : "experts";
    item["blocks"] = {slice.blocks.first, slice.blocks.end};
    item["piece"] = {slice.from, slice.to};
    item["source"] = holder_words[holder_at(from)];
    item["from_node"] = number_or_null(change.number(from.node));
    item["from_gpu"] = number_or_null(from.gpu);
    item["to_node"] = number_or_null(change.number(to.node));
    item["to_gpu"] = number_or_null(to.gpu);
    item["on_to_gpus"] = plan.relays[relay];
    item["bytes"] = output::whole(bytes);
    item["passed_on"] = hops > 0;
  }
  return list;
}

output::Json bottleneck_json(const transfer::Bottleneck& link) {
  if (link.busy == Seconds{}) return nullptr;
  return {{"link", link_words[static_cast<std::size_t>(link.kind)]},
          {of_rack(link) ? "rack" : "node", number_or_null(link.owner)},
          {"index", number_or_null(link.index)},
          {"bytes", output::whole(link.bytes)},
          {"busy_s", link.busy.value}};
}

void add_costs(output::Json& body, const NodeChange& change, const PricedChange& priced,
               const ChangeAnalysis& analysis) {
  const transfer::Move& move = priced.move;
  const Volumes volumes(move);
  body["nodes"] = change.numbers_of(priced.nodes);
  body["bytes"] = output::whole(move.bytes);
  body["lower_bound_bytes"] = output::whole(analysis.least_bytes);
  body["transfer_s"] = move.time.value;
  body["lower_bound_s"] = analysis.least_time.value;
  body["total_s"] = priced.total().value;
  body["time_s"] = change_phases_json(priced.time);
  for (std::size_t i = 0; i < state_words.size(); ++i)
    body["bytes_by_state"][state_words[i]] = output::whole(volumes.by_state[i]);
  for (std::size_t i = 0; i < holder_words.size(); ++i)
    body["bytes_by_source"][holder_words[i]] = output::whole(volumes.by_holder[i]);
  body["bytes_within_nodes"] = {{"gpu", output::whole(volumes.from_own_gpus)},
                                {"host", output::whole(volumes.from_own_host)}};
  body["bottleneck"] = bottleneck_json(analysis.bottleneck);
  if (const auto& pair = volumes.busiest_pair) {
    body["busiest_pair"] = {{"from_node", number_or_null(change.number(pair->first))},
                            {"to_node", change.number(pair->second)},
                            {"bytes", output::whole(volumes.by_nodes.at(*pair))}};
  }
  body["checkpoint_restart_s"] = analysis.restart.total().value;
  body["unprotected_s"] = analysis.unprotected.value;
  body["step_before_s"] = analysis.step_before.value;
  body["step_after_s"] = analysis.step_after.value;
  if (analysis.payback_steps) body["payback_steps"] = output::amount(*analysis.payback_steps);
  body["staging"] = {{"frees_early", move.staging.frees_early},
                     {"waves", move.staging.waves},
                     {"parked", transfers_json(move.staging.parking, change)}};
  body["transfers"] = transfers_json(move.plan, change);
}

}  // namespace

std::string change_json(const scenario::Scenario& scenario, const ChangeReport& report) {
  const Workload& workload = scenario.job.workload;
  const ChangeResult& result = report.result;
  output::Json body{{"name", scenario.name},
                    {"policy", report.policy},
                    {"leave", report.change.numbers_of(report.change.leaving)},
                    {"lost", report.change.numbers_of(report.change.lost)},
                    {"add", report.change.added},
                    {"possible", result.priced.has_value()},
                    {"recoverable", result.restore.in_memory()},
                    {"reason", output::or_null(obstacle_to(result, *workload.model))},
                    {"source", output::word(result.restore.source)},
                    {"resets_optimizer", result.restore.resets_optimizer},
                    {"from", layout_or_null(workload, result.from)},
                    {"layout", layout_or_null(workload, result.to)}};
  for (const char* key :
       {"nodes", "bytes", "lower_bound_bytes", "transfer_s", "lower_bound_s", "total_s", "time_s",
        "bytes_by_state", "bytes_by_source", "bytes_within_nodes", "bottleneck", "busiest_pair",
        "checkpoint_restart_s", "step_before_s", "step_after_s", "payback_steps", "staging", "unprotected_s"})
    body[key] = nullptr;
  body["rung"] = result.priced && result.priced->rung ? output::Json(output::word(*result.priced->rung))
                                                      : output::Json();
  body["tier"] = output::tier_word(result.restore);
  body["transfers"] = output::Json::array();
  body["ranks"] = output::Json::array();
  if (!result.priced || !report.analysis || !result.to) return output::document_text(scenario, body);
  add_costs(body, report.change, *result.priced, *report.analysis);
  const int per_node = workload.cluster.gpus_per_node;
  for (int rank = 0; const RankVolume& each :
                     rank_volumes(workload.cluster, report.change, *result.priced, result.to->gpus())) {
    body["ranks"].push_back({{"rank", rank},
                             {"node", report.change.number(rank / per_node)},
                             {"gpu", rank % per_node},
                             {"new_rank", output::or_null(each.new_rank)},
                             {"sent_bytes", output::whole(each.sent)},
                             {"received_bytes", output::whole(each.received)},
                             {"largest_send_bytes", output::whole(each.largest_send)}});
    ++rank;
  }
  return output::document_text(scenario, body);
}

std::string change_trace(const ChangeReport& report) {
  output::ChromeTrace trace;
  if (!report.result.priced || !report.analysis) return trace.text();
  Seconds now;
  for (const auto& [phase, time] : report.result.priced->spans) {
    output::Json args = output::Json::object();
    if (phase == Phase::transfer || phase == Phase::load)
      args["bytes"] = output::whole(report.result.priced->move.bytes);
    trace.add(report.policy, 0, "job", output::word(phase), now, now + to_seconds(time), args);
    now += to_seconds(time);
  }
  trace.add(report.policy, 0, "protection", "unprotected", now, now + report.analysis->unprotected,
            output::Json::object());
  return trace.text();
}

std::string matrix_json(const scenario::Scenario& scenario, const CostMatrix& matrix) {
  output::Json body{{"name", scenario.name}, {"policy", matrix.policy}};
  for (const CostMatrix::Size& size : matrix.sizes) {
    const std::optional<planner::RankedLayout>& leader = size.leader;
    body["sizes"].push_back(
        {{"nodes", size.nodes},
         {"layout", leader ? output::layout_json(scenario.job.workload, leader->layout) : output::Json()},
         {"step_s", leader ? output::Json(leader->step.value) : output::Json()},
         {"reason", leader ? output::Json() : output::Json(size.shortage)}});
  }
  for (std::size_t from = 0; from < matrix.sizes.size(); ++from) {
    for (std::size_t to = 0; to < matrix.sizes.size(); ++to) {
      const CostMatrix::Cell& cell = matrix.cells[from][to];
      output::Json& item = body["matrix"].emplace_back();
      item = {{"from", matrix.sizes[from].nodes}, {"to", matrix.sizes[to].nodes}};
      item["reason"] = output::or_null(cell.reason);
      for (const char* key : {"bytes", "transfer_s", "total_s", "time_s"}) item[key] = nullptr;
      if (!cell.time) continue;
      item["bytes"] = output::whole(cell.bytes);
      item["transfer_s"] = to_seconds((*cell.time)[Phase::transfer] + (*cell.time)[Phase::load]).value;
      item["total_s"] = cell.total.value;
      item["time_s"] = change_phases_json(*cell.time);
    }
  }
  return output::document_text(scenario, body);
}

}  // namespace elsim::reconfig
