// Adds the sends between neighbouring pipeline stages to the task graph of a step.

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {
namespace {

/// For each worker class, the first and the last send that each of its passes waits for.
using Arrivals = std::map<const WorkerClass*, ByPass<Span>>;

/// Adds the sends of one worker class to the neighbouring stages.
class Sender {
 public:
  Sender(TaskGraph& graph, const Placement& placement, const std::vector<StageTasks>& stages,
         const WorkerClass& worker_class, Arrivals& arrivals)
      : graph_(graph),
        placement_(placement),
        stages_(stages),
        worker_class_(worker_class),
        arrivals_(arrivals) {}

  /// Sends the result of the pass to each worker that runs some of its sequences through the next chunk or,
  /// after a backward pass, through the previous chunk.
  void send_output_of(Pass pass) {
    const Worker& from = worker_class_.lead();
    const bool forward = pass.kind == Pass::Kind::forward;
    // This is the number of the receiving chunk, in the order in which a forward pass visits the chunks.
    const Layout& layout = placement_.layout();
    const bool goes_up = layout.is_bidirectional() && pass.chunk == 1;
    const int position =
        (goes_up ? at_.length - 1 - at_.index : pass.chunk * at_.length + at_.index) + (forward ? 1 : -1);
    if (pass.kind == Pass::Kind::weights || position < 0 || position == at_.length * layout.options.chunks)
      return;
    const int stage = goes_up ? at_.last() - position : at_.first + position % at_.length;
    if (stage == from.stage || !worker_class_.runs(pass.microbatch)) return;
    const Pass next{pass.kind, pass.microbatch, goes_up ? 1 : position / at_.length};
    const BlockRange blocks = chunks_[pass.chunk];
    graph_.owner = worker_class_.owner(pass);
    for (int lane = from.first_lane; lane < from.end_lane;) {
      const Worker& to = placement_.worker_in_lane(lane, stage);
      const int end_lane = std::min(to.end_lane, from.end_lane);
      if (const int sequences = placement_.sequences(lane, end_lane, pass.microbatch); sequences > 0)
        send(pass, to, next, size_of(sequences, pass.microbatch, forward ? blocks.end : blocks.first));
      lane = end_lane;
    }
  }

 private:
  /// Returns the size of the activation that enters `block`, for `sequences` of the micro-batch's sequences.
  Bytes size_of(int sequences, int microbatch, int block) {
    const Worker& from = worker_class_.lead();
    if (placement_.sequences(from.first_lane, from.end_lane, microbatch) != shape_.sequences)
      shape_ = placement_.shape(from, microbatch);
    return placement_.workload().model->activation(shape_, block) * sequences / shape_.sequences;
  }

  /// Adds one send, which follows `pass` and the previous send, and precedes the pass `next` of `to`.
  void send(Pass pass, const Worker& to, Pass next, Bytes bytes) {
    const WorkerClass& receiver = stages_[to.stage].worker_class_of(to, pass.microbatch);
    const auto [entry, added] = receivers_.try_emplace(&receiver);
    auto& [route, arrivals] = entry->second;
    if (added) {
      route = route_to(to, receiver);
      arrivals = &arrivals_.try_emplace(&receiver, placement_.layout()).first->second;
    }
    // The route has the streams of all workers in the class, but `bytes` is what one worker sends.
    const double streams = graph_.routes[route].streams / static_cast<double>(worker_class_.pipelines.size());
    last_send_ =
        graph_.send(Traffic::pp, route, bytes / streams, {worker_class_.passes.at(pass).end, last_send_});
    const Fabric& fabric = placement_.fabric();
    const Cluster& cluster = placement_.workload().cluster;
    const bool is_near = fabric.nvlink_domain(to.gpus.front().node) ==
                         fabric.nvlink_domain(worker_class_.lead().gpus.front().node);
    if (const Interconnect& links = is_near ? cluster.intra_node : cluster.inter_node; !links.by_size.empty())
      graph_.tasks[last_send_].time = links.latency_of(bytes / streams);
    graph_.order(last_send_, receiver.passes.at(next).start);
    if (chunks_.size() > 1) return;
    // If a pass has several senders, their messages arrive one after another.
    Span& arrival = arrivals->at(next);
    graph_.order(std::exchange(arrival.end, last_send_), last_send_);
    if (arrival.start == no_task) arrival.start = last_send_;
  }

  /// Returns the route on which the lead worker sends to `to`, and each other worker of the class sends to
  /// the corresponding worker of its own pipeline.
  int route_to(const Worker& to, const WorkerClass& receiver) {
    const auto connect = [&](Route& all, const Worker& worker) {
      const int lane = to.first_lane + worker.first_lane - worker_class_.lead().first_lane;
      const Worker& target = placement_.worker_in_lane(lane, to.stage);
      placement_.fabric().add(all, worker_class_.gpus(worker), receiver.gpus(target));
    };
    return worker_class_.route(graph_, RouteName::Role::pp, {to.stage, receiver.number}, connect);
  }

  TaskGraph& graph_;
  const Placement& placement_;
  const std::vector<StageTasks>& stages_;
  const WorkerClass& worker_class_;
  Arrivals& arrivals_;
  Position at_ = placement_.layout().position(worker_class_.lead().stage);
  std::vector<BlockRange> chunks_ = placement_.layout().chunks_of(worker_class_.lead().stage);
  /// The shape that `size_of` used last. It is kept until the number of sequences changes.
  PassShape shape_{.sequences = 0};
  /// For each receiver, the index of the route to it and its entry in `arrivals_`.
  std::map<const WorkerClass*, std::pair<int, ByPass<Span>*>> receivers_;
  TaskId last_send_ = no_task;
};

/// Makes a worker receive one message at a time, in the order in which it uses them. An interleaved stage
/// receives messages long before it uses them, so `Sender` records no arrivals for it and no order is
/// imposed.
void order_receives(TaskGraph& graph, const std::vector<Pass>& passes, const ByPass<Span>& arrivals) {
  TaskId received = no_task;
  for (const Pass& pass : passes) {
    if (const Span arrival = arrivals.at(pass); arrival.start != no_task)
      graph.order(std::exchange(received, arrival.end), arrival.start);
  }
}

}  // namespace

void add_activation_sends(TaskGraph& graph, const Placement& placement,
                          const std::vector<StageTasks>& stages) {
  Arrivals arrivals;
  for (const StageTasks& stage : stages) {
    for (const WorkerClass& worker_class : stage.worker_classes()) {
      Sender sender(graph, placement, stages, worker_class, arrivals);
      for (const Pass& pass : stage.passes()) sender.send_output_of(pass);
    }
  }
  for (const StageTasks& stage : stages) {
    for (const WorkerClass& worker_class : stage.worker_classes()) {
      if (const auto found = arrivals.find(&worker_class); found != arrivals.end())
        order_receives(graph, stage.passes(), found->second);
    }
  }
}

}  // namespace elsim::inline step
