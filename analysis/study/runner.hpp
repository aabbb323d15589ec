#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "analysis/study/dispatcher.hpp"
#include "analysis/study/journal.hpp"
#include "analysis/study/process.hpp"

namespace elsim::study {

struct RunnerOptions {
  int jobs = 1;
  std::function<void(std::size_t done, std::size_t all)> progress;  // counts runs; `all` may change
  std::function<void(const std::string&)> warn;
};

/// Has worker processes simulate runs, and enters the results in the journal. It skips runs that the journal
/// already has.
class Runner {
 public:
  /// `source` and `journal` must outlive the runner.
  Runner(const ScenarioSource& source, Journal& journal, RunnerOptions options);

  const ScenarioSource& source() const { return *source_; }
  const Records& records() const { return journal_->records(); }

  /// Returns once the journal has all runs in the ranges. Throws on Ctrl-C, or if the same run kills two
  /// workers.
  void run(const std::vector<Point>& points, const std::vector<RunRange>& ranges);
  /// Simulates the first `runs` runs of every point.
  void run_each(const std::vector<Point>& points, int runs);
  /// Tells the progress display that about `runs` more runs are to come, including those not requested yet.
  void expect(std::size_t runs) { expected_ = done_ + runs; }

  /// Ends the workers, which frees their caches. Any later runs start new ones.
  void dismiss_workers();

 private:
  /// A worker process and the item that it is working on.
  struct WorkerSlot {
    std::unique_ptr<Process> process;
    std::optional<WorkItem> item;
    std::chrono::steady_clock::time_point began;
  };

  void queue(const std::vector<Point>& points, const std::vector<RunRange>& ranges);
  void dismiss(int worker);
  void work();
  void assign_work(int worker);
  void collect(int worker, const WorkItem& item);
  void replace(int worker, WorkItem item);

  const ScenarioSource* source_;
  Journal* journal_;
  RunnerOptions options_;
  Dispatcher dispatcher_;
  std::vector<WorkerSlot> slots_;
  std::set<std::pair<std::string, int>>
      crashed_runs_;  // case key and number of each run in which a worker died
  std::size_t asked_ = 0;
  std::size_t done_ = 0;
  std::size_t expected_ = 0;
};

}  // namespace elsim::study
