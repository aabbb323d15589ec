#include "analysis/study/bench.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "analysis/study/record_lines.hpp"
#include "sim/job/job.hpp"
#include "sim/scenario/input_error.hpp"

namespace elsim {
namespace {

std::string last_line(char kind, std::string message) {
  std::ranges::replace(message, '\n', ' ');
  return kind + message + '\n';
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Override, assignment, origin)

std::string request_for(const Errand& errand) {
  const Point& point = *errand.point;
  const nlohmann::json request{{"changes", point.changes},    {"fidelity", point.fidelity},
                               {"detail", point.detail},      {"policy", errand.policy},
                               {"key", errand.subject().key}, {"runs", errand.runs}};
  return request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Bench::serve(const std::string& request, const Process::Send& send) {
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

void Bench::simulate(const std::string& request, const Process::Send& send) {
  const nlohmann::json json = nlohmann::json::parse(request);
  const std::string key = json["key"];
  if (key != case_.key) {
    set_up({json["changes"], json["fidelity"], json["detail"]}, json["policy"], key);
    send(opening_line(key, opening_of(*strategy_)));
  }
  if (strategy_->obstacle()) return;
  for (const int run : json["runs"]) {
    const bool told = run == 0 && point_.detail == Detail::story;
    const Outcome outcome = run_job(*strategy_, run, told);
    std::optional<Story> story;
    if (told) story = story_of(*strategy_, outcome);
    send(run_line(key, run, record_of(*strategy_, outcome), story));
  }
}

void Bench::set_up(const Point& wanted, std::size_t policy, const std::string& key) {
  strategy_.reset();
  if (policy >= point_.cases.size() || point_.cases[policy].key != key) {
    scenario_ = source_->read(wanted.changes);
    point_ = point_of(scenario_, wanted.changes, wanted.fidelity, wanted.detail);
  }
  if (point_.cases.at(policy).key != key)
    throw InputError("a file that the scenario names changed while it was being simulated");

  // Within a family the cached steps stay true. They point to the model that they were made with.
  const bool same_family = point_.cases[policy].family == case_.family;
  if (!same_family) catalog_.reset();
  const std::shared_ptr<const Model> model =
      same_family ? spec_.workload.model : scenario_.job.workload.model;
  spec_ = scenario_.job;
  spec_.workload.model = model;
  if (!same_family) catalog_ = std::make_unique<Catalog>(spec_, wanted.fidelity);
  strategy_ = std::make_unique<Strategy>(*catalog_, scenario_.policies[policy]);
  case_ = point_.cases[policy];
}

}  // namespace elsim
