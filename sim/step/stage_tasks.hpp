#pragma once

#include <map>
#include <vector>

#include "sim/step/pass_time.hpp"
#include "sim/step/step_graph.hpp"
#include "sim/step/worker_class.hpp"
#include "sim/step/zero.hpp"

namespace elsim::inline step {

/// The pipelines of each class of a `Folding`.
using PipelineClasses = std::vector<std::vector<int>>;

/// Adds the tasks of all replicas of one stage to a step's graph: their passes in schedule order, and the
/// collectives between them.
class StageTasks {
 public:
  /// Adds the passes from micro-batch `spec.start.microbatch` on, and the dp reduction of the gradient.
  StageTasks(StepGraph& step, const StepSpec& spec, const PipelineClasses& classes, PassTimer& timer,
             int stage);

  const std::vector<Pass>& passes() const { return passes_; }
  const std::vector<WorkerClass>& worker_classes() const { return worker_classes_; }
  const WorkerClass& worker_class_of(const Worker& worker, int microbatch = 0) const {
    const int behind = worker.pipeline - (*folding_)[worker.pipeline];
    const int first = first_class_[worker.replica - behind * worker_classes_.front().per_pipeline];
    return worker_classes_[first + microbatch % worker_classes_[first].turns];
  }
  /// Returns the task that ends the stage's dp reduction of gradients.
  TaskId reduced() const { return reduced_; }

  /// Adds the optimizer's update, to start when `go` ends.
  void add_update(TaskId go);

 private:
  /// The stream of kernels of one worker class.
  struct KernelStream {
    Communicator tp;
    Communicator cp;
    TaskId last = no_task;
    TaskId before_last = no_task;
    int accumulated = -1;  // The micro-batch whose `Accumulation::following` is not set yet, or -1.
  };

  /// A pass's time, and the bytes that each GPU sends in it as tp, cp and ep traffic on the intra-node links.
  struct PassCost : PassTime {
    std::array<Bytes, 3> sent;
  };

  void form_worker_classes(const StepSpec& spec, const PipelineClasses& classes);
  void add_worker_classes(const StepSpec& spec, const Worker& lead, std::span<const int> pipelines);
  void share_passes(const StepSpec& spec);
  void add_pass(Pass pass, int first, int end);
  void add_segment(Pass pass, BlockRange blocks, TaskId weights);
  /// Adds the all-to-alls of the segment that was added last. `gates` are the tasks that its computation
  /// follows.
  void add_expert_traffic(Pass pass, const Exchange& routed, const std::vector<TaskId>& gates);
  Span add_compute(const WorkerClass& worker_class, const KernelStream& stream, const PassCost& time,
                   TaskId weights);
  /// Adds the optimizer update of one worker class, with the PCIe transfers of any offloaded moments, and
  /// returns its last task.
  TaskId add_class_update(const WorkerClass& worker_class, TaskId go);
  TaskId add_gather(const Params& params);
  void add_reduce(const Params& params, bool final);
  std::vector<BlockRange> buckets_in(BlockRange chunk, bool forward) const;
  const PassCost& cost_of(int sequences, Pass::Kind kind, BlockRange blocks);
  Params params_of(BlockRange blocks) const;

  StepGraph* step_;
  const Placement* placement_;
  const Folding* folding_;
  PassTimer* timer_;
  int stage_;
  int zero_;  // The ZeRO stage, or 0 if there are no other ranks to shard over.
  bool overlaps_;
  ZeroCollectives dp_;
  Communicator ep_;
  /// Cached pass times, keyed by blocks, kind of pass and number of sequences.
  std::map<std::tuple<BlockRange, Pass::Kind, int>, PassCost> costs_;
  double interference_ = placement_->workload().model->interference();
  std::vector<Pass> passes_;
  std::vector<WorkerClass> worker_classes_;
  std::vector<int>
      first_class_;  // Index in `worker_classes_` of the first class of each replica that leads one.
  std::vector<KernelStream> streams_;
  /// The classes whose passes get tasks, and for each of the others the class whose tasks it shares.
  std::vector<int> computing_;
  std::map<int, int> sharing_;
  Seconds beside_;  // Duration of the dp traffic that overlaps the next computation.
  TaskId reduced_ = no_task;
  std::vector<BlockRange> chunks_ = placement_->layout().chunks_of(stage_);
  int completed_ = 0;  // The micro-batches that have been added to the gradient.
};

// The following functions connect the stages' tasks into a whole step. Each is defined in the file of its
// name.

/// Adds the sends of activations from each chunk to the next, and of their gradients back. Tensors are
/// resharded where the two stages differ. A worker keeps computing while it sends. As on a communicator's
/// stream, its sends go one at a time in the order of its schedule.
void add_activation_sends(TaskGraph& graph, const Placement& placement,
                          const std::vector<StageTasks>& stages);

/// Adds the gradient reductions between stages that hold the same parameters but are not dp peers: the two
/// ends of a pipeline with a tied embedding, and the stages of different pipeline entries. `reduced` holds,
/// for each stage, the task after which its gradient is final, and is updated in place.
void add_gradient_sums(TaskGraph& graph, const Placement& placement, std::vector<TaskId>& reduced);

/// Adds the tasks of the `gradients` payload: each worker's sends to its holders, and the optimizer updates
/// that the holders run on their CPUs. `reduced` is the result of `add_gradient_sums`.
void add_gradient_sends(StepGraph& step, const StepSpec& spec, const std::vector<StageTasks>& stages,
                        const std::vector<TaskId>& reduced);

/// Adds the work of holders that keep copies on their GPUs. A holder repeats each of its source's forward
/// passes, in a pipeline bubble if there is one and at the latest before its own backward pass of that
/// micro-batch. It also repeats the source's optimizer update.
void add_redundant_passes(StepGraph& step, const StepSpec& spec, const std::vector<StageTasks>& stages,
                          PassTimer& timer);

}  // namespace elsim::inline step
