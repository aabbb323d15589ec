#pragma once

#include <memory>
#include <string>

#include "analysis/study/dispatcher.hpp"
#include "analysis/study/process.hpp"
#include "sim/recovery/plan_cache.hpp"

namespace elsim::study {

/// Encodes a work item as a one-line request to a worker.
std::string request_for(const WorkItem& item);

/// A worker's answer is the lines of its records, and then a last line: one of these characters, followed by
/// the error message if there is one.
inline constexpr char answer_done = '.';
inline constexpr char answer_bad_input = '?';
inline constexpr char answer_failed = '!';
/// It stands for a line break in that message.
inline constexpr char answer_line_break = '\v';

/// The code that runs in a worker process. It simulates the requested runs, and keeps its cached steps for as
/// long as they stay valid.
class StudyWorker {
 public:
  /// `source` must outlive the worker.
  explicit StudyWorker(const ScenarioSource& source) : source_(&source) {}

  void serve(const std::string& request, const Process::Send& send);

 private:
  void simulate(const std::string& request, const Process::Send& send);
  void set_up(const Point& wanted, std::size_t policy, const std::string& key);

  /// Makes the job and the policy those of the scenario, and keeps the model that the cached steps point to.
  void adopt(const scenario::Scenario& scenario, std::size_t policy);

  const ScenarioSource* source_;
  scenario::Scenario drawn_;  // the scenario with one run's values for its uncertain inputs
  scenario::Scenario scenario_;
  Point point_;
  planner::JobSpec spec_;  // `step_cache_` points to this
  std::unique_ptr<planner::StepCache> step_cache_;
  std::unique_ptr<recovery::PlanCache> plans_;
  Case case_;
};

}  // namespace elsim::study
