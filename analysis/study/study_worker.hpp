#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/study/dispatcher.hpp"
#include "analysis/study/process.hpp"
#include "sim/job/plan_cache.hpp"

namespace elsim::study {

/// What a worker is asked to do, as a line.
std::string request_for(const WorkItem& item);

/// An answer is the lines of the records, then one of these and the rest of its line.
inline constexpr char answer_done = '.';
inline constexpr char answer_bad_input = '?';
inline constexpr char answer_failed = '!';

/// A worker's side: it simulates what it is asked to, and keeps the steps for as long as they apply.
class StudyWorker {
 public:
  /// The source must outlive it.
  explicit StudyWorker(const ScenarioSource& source) : source_(&source) {}

  void serve(const std::string& request, const Process::Send& send);

 private:
  void simulate(const std::string& request, const Process::Send& send);
  void set_up(const Point& wanted, std::size_t policy, const std::string& key);

  const ScenarioSource* source_;
  scenario::Scenario scenario_;
  Point point_;
  planner::JobSpec spec_;  // that the catalog points to
  std::unique_ptr<planner::StepCache> step_cache_;
  std::unique_ptr<job::PlanCache> plans_;
  Case case_;
};

}  // namespace elsim::study
