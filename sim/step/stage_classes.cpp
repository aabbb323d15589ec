// The part of StageTasks that sorts a stage's workers into the classes that get tasks.

#include <algorithm>

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {
namespace {

/// Returns the tp groups or the cp groups, depending on `traffic`, of each worker in the class. The list is
/// empty if no worker spans nodes.
std::vector<Communicator::PipelineGroups> tp_or_cp_groups(const WorkerClass& worker_class, Traffic traffic) {
  std::vector<Communicator::PipelineGroups> members;
  const auto is_on_one_node = [&](const Worker* worker) {
    const std::vector<Place>& gpus = worker_class.gpus(*worker);
    return gpus.front().node == gpus.back().node;
  };
  if (std::ranges::all_of(worker_class.workers(), is_on_one_node)) return members;
  for (const Worker* worker : worker_class.workers()) {
    const std::vector<Place> gpus = worker->paired_with(worker_class.gpus(*worker));
    Groups groups(traffic == Traffic::tp ? gpus.size() / worker->tp : worker->tp);
    for (int rank = 0; rank < std::ssize(gpus); ++rank)
      groups[traffic == Traffic::tp ? rank / worker->tp : rank % worker->tp].push_back(gpus[rank]);
    members.push_back({worker->pipeline, std::move(groups)});
  }
  return members;
}

}  // namespace

void StageTasks::add_worker_classes(const StepSpec& spec, const Worker& lead,
                                    std::span<const int> pipelines) {
  const Placement& placement = spec.placement;
  const auto shares_gpus = [&](int worker) {
    return spec.replication.runs_forward ||
           std::ranges::any_of(placement.layout().stand_ins, [&](const StandIn& stand_in) {
             return std::ranges::count(stand_in.runners | std::views::take(placement.layout().microbatches()),
                                       worker) > 0;
           });
  };
  const int per_pipeline = placement.layout().stage(stage_).dp;
  first_class_[lead.replica] = static_cast<int>(worker_classes_.size());
  const int turns = std::clamp(static_cast<int>(lead.runners.size()), 1, placement.layout().microbatches());
  for (int turn = 0; turn < turns; ++turn) {
    const Worker& runner = lead.absent() ? placement.workers()[lead.runners[turn]] : lead;
    worker_classes_.push_back(
        {.first = &lead,
         .pipelines = pipelines,
         .per_pipeline = per_pipeline,
         .number = turn * per_pipeline + lead.replica % per_pipeline,
         .runner = lead.absent() ? &runner : nullptr,
         .turn = turn,
         .turns = turns,
         .device = shares_gpus(placement.index(runner)) ? step_->graph.device(placement.index(runner)) : -1,
         .speed = placement.speed(runner),
         .passes = ByPass<Span>(placement.layout()),
         .accumulations = std::vector<Accumulation>(placement.layout().microbatches())});
  }
}

void StageTasks::form_worker_classes(const StepSpec& spec, const PipelineClasses& classes) {
  const Placement& placement = spec.placement;
  const int per_pipeline = placement.layout().stage(stage_).dp;
  first_class_.resize(placement.replicas(stage_));
  for (const std::vector<int>& pipelines : classes) {
    const int first = (pipelines.front() - placement.worker(0, stage_).pipeline) * per_pipeline;
    if (first < 0 || first >= placement.replicas(stage_)) continue;  // The class belongs to another entry.
    for (int replica = first; replica < first + per_pipeline; ++replica)
      add_worker_classes(spec, placement.worker(replica, stage_), pipelines);
  }
  for (const WorkerClass& worker_class : worker_classes_) {
    const auto communicator = [&](RouteName::Role role, int ranks, Traffic traffic) {
      return Communicator(step_->graph, placement.fabric(),
                          {role, {stage_, worker_class.number}, worker_class.lead().pipeline}, ranks, traffic,
                          [&] { return tp_or_cp_groups(worker_class, traffic); });
    };
    streams_.push_back({communicator(RouteName::Role::tp, worker_class.lead().tp, Traffic::tp),
                        communicator(RouteName::Role::cp, placement.layout().options.cp, Traffic::cp)});
  }
}

/// In a pipeline of one stage, passes that wait for no flow of their own class run at the same times in all
/// classes with the same work and speed.
void StageTasks::share_passes(const StepSpec& spec) {
  const Layout& layout = placement_->layout();
  const auto sends_early = [&](const Copy& copy) { return copy.every < layout.microbatches(); };
  const bool may_share =
      spec.shares_passes && layout.position(stage_).length == 1 && spec.start.refetch.empty() &&
      !(spec.replication.sends_gradients() && std::ranges::any_of(spec.replication.copies, sends_early));
  std::map<std::pair<int, double>, int> owners;
  for (int index = 0; index < std::ssize(worker_classes_); ++index) {
    const WorkerClass& worker_class = worker_classes_[index];
    int owner = index;
    if (may_share && worker_class.device < 0 && !streams_[index].tp.is_flow() &&
        !streams_[index].cp.is_flow())
      owner = owners
                  .try_emplace({placement_->sequences_of(worker_class.lead().first_lane), worker_class.speed},
                               index)
                  .first->second;
    if (owner == index) computing_.push_back(index);
    if (owner != index) sharing_[index] = owner;
  }
}

}  // namespace elsim::inline step
