#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/study/point.hpp"

namespace elsim::study {

/// Some runs of one case.
struct WorkItem {
  const Point* point = nullptr;
  std::size_t policy = 0;
  std::deque<int> runs;

  const Case& subject() const { return point->cases[policy]; }
};

/// Decides which worker does what. A worker's first run in a lane pays for the lane's steps and the later
/// ones find them cached, so a lane stays with its worker until so much of it is left that a second one
/// would gain more than it pays.
class Dispatcher {
 public:
  explicit Dispatcher(int workers) : affinities_(workers) {}

  void add(WorkItem item);
  /// For a worker that is idle; nothing if it had better stay so for now.
  std::optional<WorkItem> next(int worker);
  /// It has done those runs in that time.
  void finished(int worker, std::size_t runs, Seconds time);
  /// It has died, and its caches with it.
  void forget(int worker);

 private:
  struct Lane {
    std::string family;
    std::deque<WorkItem> items;
    std::size_t runs_left = 0;
    std::set<int> workers;  // that have its steps
    Seconds warm_up;        // of the last worker that joined
    Seconds later_time;
    std::size_t later_runs = 0;

    Seconds per_run() const { return later_time / static_cast<double>(later_runs); }
  };
  /// What a worker has cached.
  struct WorkerAffinity {
    std::string family;
    std::string key;
    std::vector<Lane*> lanes;
    Lane* lane = nullptr;
    bool warming = false;
  };

  std::optional<int> rank(const Lane& lane, int worker) const;
  Lane* choose(int worker);
  WorkItem take(Lane& lane, int worker);

  std::map<std::string, Lane> lanes_;
  std::list<Lane*> waiting_;  // those with errands, in the order that they came
  std::vector<WorkerAffinity> affinities_;
};

}  // namespace elsim::study
