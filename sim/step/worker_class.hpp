#pragma once

#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/step/collectives.hpp"

namespace elsim::inline step {

struct Span {
  TaskId start = no_task;
  TaskId end = no_task;
};

/// Something for each pass of a step.
template <class T>
class ByPass {
 public:
  ByPass() = default;
  explicit ByPass(const Layout& layout)
      : chunks_(layout.options.chunks), all_(kinds * chunks_ * layout.microbatches()) {}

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

/// Where a micro-batch has joined the gradient sum.
struct Accumulation {
  TaskId done = no_task;       // it is in the sum now, and reduced if it is reduced alone
  TaskId following = no_task;  // what the crew computes next, if anything
};

/// Workers of one stage that share their tasks: one, or the same one of each pipeline in a class. An absent
/// worker has a crew for each of its runners.
struct WorkerClass {
  std::vector<const Worker*> workers;
  int number = 0;                  // among the crews of its stage and pipeline
  const Worker* runner = nullptr;  // if it is not the workers themselves
  int turn = 0;                    // it runs that one of every `turns` micro-batches
  int turns = 1;
  int device = -1;
  double pace = 1;
  ByPass<Span> passes;
  std::vector<Accumulation> accumulations;  // by micro-batch

  const Worker& lead() const { return *workers.front(); }
  bool runs(int microbatch) const { return microbatch % turns == turn; }
  const std::vector<Place>& gpus(const Worker& worker) const {
    return runner != nullptr ? runner->gpus : worker.gpus;
  }

  Owner owner(std::optional<Pass> pass = {}) const {
    return {lead().stage, lead().replica, pass, static_cast<int>(workers.size())};
  }

  /// A route of the graph with the streams that `add(route, worker)` adds for each of them.
  template <class Add>
  int route(TaskGraph& graph, RouteName::Role role, std::array<int, 2> towards, Add add) const {
    const auto make = [&](Route& all) {
      for (const Worker* worker : workers)
        graph.add_member(all, worker->pipeline, [&] { add(all, *worker); });
      return 1;
    };
    return graph.wire({role, {lead().stage, number, towards[0], towards[1]}, lead().pipeline}, make).route;
  }
};

}  // namespace elsim::inline step
