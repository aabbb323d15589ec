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
  std::function<void(std::size_t done, std::size_t all)> progress;  // in runs; `all` may change
  std::function<void(const std::string&)> warn;
};

/// Gets runs made by worker processes, into the journal. What is there already is not made again.
class Runner {
 public:
  /// The source and the journal must outlive it.
  Runner(const ScenarioSource& source, Journal& journal, RunnerOptions options);

  const ScenarioSource& source() const { return *source_; }
  const Records& records() const { return journal_->records(); }

  /// Returns when the journal has them all. Throws on Ctrl-C, and when a run kills a worker twice.
  void run(const std::vector<Point>& points, const std::vector<RunRange>& ranges);
  /// The first so many runs of each.
  void run_each(const std::vector<Point>& points, int runs);
  /// About this many runs are still to come, asked for or not. It serves the progress alone.
  void expect(std::size_t runs) { expected_ = done_ + runs; }

 private:
  struct Hand {
    std::unique_ptr<Process> process;
    std::optional<WorkItem> item;
    std::chrono::steady_clock::time_point began;
  };

  void queue(const std::vector<Point>& points, const std::vector<RunRange>& ranges);
  void work();
  void hand_out(int worker);
  void collect(int worker, const WorkItem& item);
  void replace(int worker, WorkItem item);

  const ScenarioSource* source_;
  Journal* journal_;
  RunnerOptions options_;
  Dispatcher dispatcher_;
  std::vector<Hand> hands_;
  std::set<std::pair<std::string, int>> deadly_;  // runs that a worker died in
  std::size_t asked_ = 0;
  std::size_t done_ = 0;
  std::size_t expected_ = 0;
};

}  // namespace elsim::study
