#pragma once

#include <optional>
#include <vector>

#include "sim/step/pass_time.hpp"
#include "sim/step/step_graph.hpp"
#include "sim/step/worker_class.hpp"
#include "sim/step/zero.hpp"

namespace elsim::inline step {

/// Adds the tasks of all replicas of one stage to a step's graph: their passes in schedule order, and the
/// collectives between them.
class StageTasks {
 public:
  /// Adds the passes from micro-batch `spec.start.microbatch` on, and the dp reduction of the gradient.
  StageTasks(StepGraph& step, const StepSpec& spec, PassTimer& timer, int stage);

  const std::vector<Pass>& passes() const { return passes_; }
  const std::vector<WorkerClass>& worker_classes() const { return worker_classes_; }
  const WorkerClass& worker_class_of(const Worker& worker, int microbatch = 0) const {
    const int first = first_class_[worker.replica];
    return worker_classes_[first + microbatch % worker_classes_[first].turns];
  }
  /// Returns the task that ends the stage's dp reduction of gradients.
  TaskId reduced() const { return reduced_; }

  /// Adds the optimizer's update, to start when `go` ends.
  void add_update(TaskId go);

 private:
  /// The stream of kernels of one worker class.
  struct Stream {
    Communicator tp;
    Communicator cp;
    TaskId last = no_task;
    TaskId before_last = no_task;
    int accumulated = -1;  // The micro-batch whose `Accumulation::following` is not set yet, or -1.
  };

  void form_worker_classes(const StepSpec& spec);
  void add_pass(Pass pass, int first, int end);
  void add_segment(Pass pass, BlockRange blocks, TaskId weights);
  Span add_compute(const WorkerClass& worker_class, const Stream& stream, const PassTime& time,
                   TaskId weights);
  TaskId add_gather(const Params& params);
  void add_reduce(const Params& params, bool final);
  std::vector<BlockRange> buckets_in(BlockRange chunk, bool forward) const;
  const PassTime& time_of(const Worker& worker, Pass pass, BlockRange blocks);
  Params params_of(BlockRange blocks) const;

  StepGraph* step_;
  const Placement* placement_;
  PassTimer* timer_;
  int stage_;
  int zero_;  // The ZeRO stage, or 0 if there are no other ranks to shard over.
  bool overlaps_;
  ZeroCollectives dp_;
  Communicator ep_;
  /// Cached pass times, keyed by blocks, kind of pass and number of sequences.
  std::map<std::tuple<BlockRange, Pass::Kind, int>, PassTime> times_;
  std::vector<Pass> passes_;
  std::vector<WorkerClass> worker_classes_;
  std::vector<int> first_class_;  // Index in `worker_classes_` of each replica's first class.
  std::vector<Stream> streams_;
  Seconds beside_;  // Duration of the dp traffic that overlaps the next computation.
  TaskId reduced_ = no_task;
};

}  // namespace elsim::inline step
