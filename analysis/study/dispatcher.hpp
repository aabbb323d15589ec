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

/// Some runs of one case, which is one policy at one point.
struct WorkItem {
  const Point* point = nullptr;
  std::size_t policy = 0;
  std::deque<int> runs;

  const Case& subject() const { return point->cases[policy]; }
};

/// Assigns work items to worker processes.
///
/// The cases of a group need the same simulated steps, and a family is a set of groups that can share a
/// StepCache (see Case). A worker's first run in a group simulates those steps, and its later runs find them
/// cached. A group therefore stays with one worker, unless enough work is left to repay a second worker's
/// warm-up.
class Dispatcher {
 public:
  explicit Dispatcher(int workers) : affinities_(workers) {}

  void add(WorkItem item);
  /// Returns the next item for an idle worker, or nothing if the worker should stay idle for now.
  std::optional<WorkItem> next(int worker);
  /// Records that the worker has finished its item of `runs` runs in `time`.
  void finished(int worker, std::size_t runs, Seconds time);
  /// Forgets what the worker has cached, because it has died or moved to another family.
  void forget(int worker);

 private:
  struct CaseGroup {
    std::string family;
    std::deque<WorkItem> items;
    std::size_t runs_left = 0;
    std::set<int> workers;  // workers that have the group's steps cached
    Seconds warm_up;        // time of the first item of the last worker that joined
    Seconds later_time;
    std::size_t later_runs = 0;

    Seconds per_run() const { return later_time / static_cast<double>(later_runs); }
  };
  /// What a worker has cached, and the group that it is working in.
  struct WorkerAffinity {
    std::string family;
    std::string key;
    std::vector<CaseGroup*> groups;
    CaseGroup* group = nullptr;
    bool warming = false;
  };

  std::optional<int> rank(const CaseGroup& group, int worker) const;
  CaseGroup* choose(int worker);
  WorkItem take(CaseGroup& group, int worker);

  std::map<std::string, CaseGroup> groups_;
  std::list<CaseGroup*> waiting_;  // groups that have items left, in order of arrival
  std::vector<WorkerAffinity> affinities_;
};

}  // namespace elsim::study
