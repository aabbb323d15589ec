#include "analysis/documents/json.hpp"
#include "analysis/reconfig/plan_report.hpp"

namespace elsim {
namespace {

Json rated_json(const Workload& workload, const RatedLayout& rated) {
  return {{"layout", placed_layout_json(workload, rated.layout)},
          {"step_s", rated.step.value},
          {"peak_gpu_bytes", whole(rated.peak)},
          {"gpus", rated.layout.gpus()},
          {"nodes", nodes_of(workload, rated.layout)},
          {"tokens_per_s", static_cast<double>(workload.training.tokens_per_step()) / rated.step.value},
          {"mfu", rated.mfu}};
}

}  // namespace

Json placed_layout_json(const Workload& workload, const Layout& layout) {
  Json json = layout_json(workload, layout);
  if (!workload.cluster.pinned.empty())
    json["placement"] = workload.cluster.first_nodes(nodes_of(workload, layout));
  return json;
}

std::string plan_json(const Scenario& scenario, const PlanReport& report) {
  const Workload& workload = scenario.job.workload;
  Json body{{"name", scenario.name},
            {"policy", or_null(report.policy)},
            {"nodes", report.nodes},
            {"reason", or_null(report.reason)},
            {"headroom", workload.cluster.headroom},
            {"layouts", Json::array()},
            {"stated", nullptr}};
  for (const RatedLayout& rated : report.layouts) body["layouts"].push_back(rated_json(workload, rated));
  if (report.stated) {
    body["stated"] = rated_json(workload, *report.stated);
    body["stated"]["fits"] = !report.stated->shortage;
  }
  return document_text(scenario, body);
}

}  // namespace elsim
