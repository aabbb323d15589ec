#include "analysis/study/study_worker.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "analysis/study/records.hpp"
#include "sim/base/input_error.hpp"
#include "sim/job/job.hpp"

namespace elsim::scenario {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Override, assignment, origin)
}  // namespace elsim::scenario

namespace elsim::study {
namespace {

std::string last_line(char kind, std::string message) {
  std::ranges::replace(message, '\n', answer_line_break);
  return kind + message + '\n';
}

}  // namespace

std::string request_for(const WorkItem& item) {
  const Point& point = *item.point;
  const nlohmann::json request{{"changes", point.changes},  {"fidelity", point.fidelity},
                               {"detail", point.detail},    {"policy", item.policy},
                               {"key", item.subject().key}, {"runs", item.runs}};
  return request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void StudyWorker::serve(const std::string& request, const Process::Send& send) {
  try {
    simulate(request, send);
    send(last_line(answer_done, ""));
  } catch (const InputError& error) {
    send(last_line(answer_bad_input, error.what()));
  } catch (const std::bad_alloc&) {
    send(last_line(answer_failed, "out of memory"));
  } catch (const std::exception& error) {
    send(last_line(answer_failed, error.what()));
  }
}

void StudyWorker::simulate(const std::string& request, const Process::Send& send) {
  const nlohmann::json json = nlohmann::json::parse(request);
  const std::string key = json["key"];
  if (key != case_.key) {
    set_up({json["changes"], json["fidelity"], json["detail"]}, json["policy"], key);
    send(start_line(key, policy_start_of(*plans_)));
  }
  for (const int run : json["runs"]) {
    if (plans_->layouts().obstacle()) return;
    if (!scenario_.draws.empty()) {
      plans_.reset();
      adopt(drawn_ = source_->read(point_.changes, run), json["policy"]);
      if (plans_->layouts().obstacle()) adopt(scenario_, json["policy"]);
    }
    const Detail detail = run == 0 ? point_.detail : Detail::figures;
    job::Outcome outcome = job::run_job(*plans_, run, detail);
    RunRecord record = record_of(*plans_, outcome);
    std::optional<RunLog> run_log;
    if (detail == Detail::stops) run_log = stops_of(outcome);
    if (detail == Detail::run_log) run_log = run_log_of(*plans_, std::move(outcome));
    if (!scenario_.draws.empty()) record.draws = drawn_.draws;
    write_run(key, run, record, run_log, send);
  }
}

void StudyWorker::set_up(const Point& wanted, std::size_t policy, const std::string& key) {
  plans_.reset();
  if (policy >= point_.cases.size() || point_.cases[policy].key != key) {
    scenario_ = source_->read(wanted.changes);
    point_ = point_of(scenario_, wanted.changes, wanted.fidelity, wanted.detail);
  }
  if (point_.cases.at(policy).key != key)
    throw InputError("a file that the scenario names changed while it was being simulated");

  // The cached steps stay valid within a family.
  if (point_.cases[policy].family != case_.family) step_cache_.reset();
  adopt(scenario_, policy);
  case_ = point_.cases[policy];
}

void StudyWorker::adopt(const scenario::Scenario& scenario, std::size_t policy) {
  plans_.reset();
  const std::shared_ptr<const Model> model = (step_cache_ ? spec_ : scenario.job).workload.model;
  spec_ = scenario.job;
  spec_.workload.model = model;
  if (!step_cache_) step_cache_ = std::make_unique<planner::StepCache>(spec_, point_.fidelity);
  plans_ = std::make_unique<recovery::PlanCache>(*step_cache_, scenario.policies[policy]);
}

}  // namespace elsim::study
