// Builds the JSON document of `elsim plan`.

#include "analysis/output/json.hpp"
#include "analysis/plan/plan_report.hpp"

namespace elsim::plan {
namespace {

output::Json rated_json(const Workload& workload, const RatedLayout& rated) {
  return {{"layout", placed_layout_json(workload, rated.layout)},
          {"step_s", rated.step.value},
          {"peak_gpu_bytes", output::whole(rated.peak)},
          {"gpus", rated.layout.gpus()},
          {"nodes", nodes_of(workload, rated.layout)},
          {"tokens_per_s", static_cast<double>(workload.training.tokens_per_step()) / rated.step.value},
          {"mfu", rated.mfu}};
}

}  // namespace

output::Json placed_layout_json(const Workload& workload, const Layout& layout) {
  output::Json json = output::layout_json(workload, layout);
  if (!workload.cluster.pinned.empty())
    json["placement"] = workload.cluster.first_nodes(nodes_of(workload, layout));
  return json;
}

std::string plan_json(const scenario::Scenario& scenario, const PlanReport& report) {
  const Workload& workload = scenario.job.workload;
  output::Json body{{"name", scenario.name},
                    {"policy", output::or_null(report.policy)},
                    {"nodes", report.nodes},
                    {"reason", output::or_null(report.reason)},
                    {"headroom", workload.cluster.headroom},
                    {"layouts", output::Json::array()},
                    {"stated", nullptr}};
  for (const RatedLayout& rated : report.layouts) body["layouts"].push_back(rated_json(workload, rated));
  if (report.stated) {
    body["stated"] = rated_json(workload, *report.stated);
    body["stated"]["fits"] = !report.stated->shortage;
  }
  return output::document_text(scenario, body);
}

}  // namespace elsim::plan
