#pragma once

#include <ranges>
#include <span>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// The first and the last task of a sequence of tasks.
struct Span {
  TaskId start = no_task;
  TaskId end = no_task;
};

/// A table with one value for each pass of a step.
template <class T>
class ByPass {
 public:
  explicit ByPass(const Layout& layout)
      : chunks_(layout.chunks_per_stage()), all_(kinds * chunks_ * layout.microbatches()) {}

  T& at(Pass pass) { return all_[index(pass)]; }
  const T& at(Pass pass) const { return all_[index(pass)]; }

 private:
  static constexpr std::size_t kinds = 3;
  std::size_t index(Pass pass) const {
    return (pass.microbatch * chunks_ + pass.chunk) * kinds + static_cast<std::size_t>(pass.kind);
  }

  std::size_t chunks_ = 1;
  std::vector<T> all_;
};

/// The point in the task graph at which a micro-batch has been added to the gradient sum.
struct Accumulation {
  /// When this task ends, the micro-batch is in the sum, and any dp reduction that it triggers is complete.
  TaskId done = no_task;
  TaskId following = no_task;  // The next computation of the worker class, if there is one.
};

/// Workers of one stage that are simulated by one set of tasks: the corresponding worker from each pipeline
/// in a class of pipelines (see `Folding`). An absent worker has one WorkerClass for each of its runners.
struct WorkerClass {
  const Worker* first = nullptr;
  std::span<const int> pipelines;  // Those of the class, in ascending order.
  int per_pipeline = 1;            // The stage's number of workers in each pipeline.
  int number = 0;                  // Distinguishes the worker classes of one stage and pipeline.
  const Worker* runner = nullptr;  // The worker that stands in for an absent worker, or null.
  int turn = 0;                    // The class runs micro-batch m if m % turns == turn.
  int turns = 1;
  int device = -1;
  double speed = 1;
  ByPass<Span> passes;
  std::vector<Accumulation> accumulations;  // In the order in which the micro-batches are completed.

  const Worker& lead() const { return *first; }
  auto workers() const {
    return pipelines | std::views::transform([this](std::ptrdiff_t pipeline) {
             return first + (pipeline - first->pipeline) * per_pipeline;
           });
  }
  double gpu_count() const { return static_cast<double>(pipelines.size() * lead().gpus.size()); }
  bool runs(int microbatch) const { return microbatch % turns == turn; }
  const std::vector<Place>& gpus(const Worker& worker) const {
    return runner != nullptr ? runner->gpus : worker.gpus;
  }

  Owner owner(std::optional<Pass> pass = {}) const {
    return {lead().stage, lead().replica, pass, static_cast<int>(pipelines.size())};
  }

  /// Returns the index of this class's route for `role` and `towards`. If the route is new,
  /// `add(route, worker)` is called to add each worker's streams.
  template <class Add>
  int route(TaskGraph& graph, RouteName::Role role, std::array<int, 2> towards, Add add) const {
    const auto make = [&](Route& all) {
      for (const Worker* worker : workers())
        graph.add_member(all, worker->pipeline, [&] { add(all, *worker); });
      return 1;
    };
    return graph.wire({role, {lead().stage, number, towards[0], towards[1]}, lead().pipeline}, make).route;
  }
};

}  // namespace elsim::inline step
