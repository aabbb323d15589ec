#pragma once

#include <optional>
#include <vector>

#include "sim/step/pass_time.hpp"
#include "sim/step/step_graph.hpp"
#include "sim/step/worker_class.hpp"
#include "sim/step/zero.hpp"

namespace elsim::inline step {

/// Adds the tasks of one stage of all replicas: their passes in schedule order, and the collectives that tie
/// them together.
class StageTasks {
 public:
  /// Adds the micro-batches from the step's start on, up to the reduced gradient.
  StageTasks(StepGraph& step, const StepSpec& spec, PassTimer& timer, int stage);

  const std::vector<Pass>& passes() const { return passes_; }
  const std::vector<WorkerClass>& worker_classes() const { return worker_classes_; }
  const WorkerClass& worker_class_of(const Worker& worker, int microbatch = 0) const {
    const int first = first_class_[worker.replica];
    return worker_classes_[first + microbatch % worker_classes_[first].turns];
  }
  /// The task that ends the step's reduction of gradients.
  TaskId reduced() const { return reduced_; }

  /// Adds the optimizer's update, to start when `go` ends.
  void add_update(TaskId go);

 private:
  /// A crew's stream of kernels.
  struct Stream {
    Communicator tp;
    Communicator cp;
    TaskId last = no_task;
    TaskId before_last = no_task;
    int accumulated = -1;  // a micro-batch whose `following` is still open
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
  int zero_;  // 0 where there are no peers
  bool overlaps_;
  ZeroCollectives dp_;
  Communicator ep_;
  std::map<std::tuple<BlockRange, Pass::Kind, int>, PassTime> times_;  // by sequences, too
  std::vector<Pass> passes_;
  std::vector<WorkerClass> worker_classes_;
  std::vector<int> first_class_;  // by replica
  std::vector<Stream> streams_;
  Seconds beside_;  // dp traffic that the next computation runs beside
  TaskId reduced_ = no_task;
};

}  // namespace elsim::inline step
