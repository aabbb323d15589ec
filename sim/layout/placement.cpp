#include "sim/layout/placement.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/layout/nvlink_groups.hpp"

namespace elsim::inline layout {

Placement::Placement(const Workload& workload, Layout layout, std::vector<int> racks)
    : workload_(&workload),
      layout_(std::move(layout)),
      fabric_(workload.cluster, std::move(racks)),
      lanes_(layout_.sequences_by_lane()),
      first_worker_{0} {
  std::vector<Worker> workers;
  workers.reserve(
      sum_of(numbers_below(layout_.stage_count()), [&](int stage) { return layout_.replicas(stage); }));
  int first_lane = 0;
  int first_pipeline = 0;
  for (const Pipeline& pipeline : layout_.pipelines) {
    const int lanes = pipeline.lanes();
    for (const Stage& stage : pipeline.stages) {
      const int count = pipeline.count * stage.dp;
      const int width = lanes / count;
      for (int replica = 0; replica < count; ++replica) {
        workers.push_back({replica, stages(), first_lane + replica * width,
                           first_lane + (replica + 1) * width, stage.tp,
                           std::vector<Place>(static_cast<std::size_t>(stage.tp) * layout_.options.cp),
                           first_pipeline + replica / stage.dp});
      }
      first_worker_.push_back(static_cast<int>(workers.size()));
    }
    first_lane += lanes;
    first_pipeline += pipeline.count;
  }
  assign_gpus(workers);
  vacate(workers);
  workers_ = std::make_shared<std::vector<Worker>>(std::move(workers));
}

Placement::Placement(const Workload& workload, const Layout& layout)
    : Placement(workload, layout, workload.cluster.racks_of(starting_nodes(workload, layout))) {}

void Placement::assign_gpus(std::vector<Worker>& workers) const {
  const int per_node = workload_->cluster.gpus_per_node;
  // In the usual order, the ranks follow the list of workers.
  if (layout_.options.order == ParallelOptions{}.order) {
    for (Place next{0, 0}; Worker & worker : workers) {
      for (Place& gpu : worker.gpus)
        gpu = std::exchange(
            next, next.gpu + 1 < per_node ? Place{next.node, next.gpu + 1} : Place{next.node + 1, 0});
    }
    return;
  }
  std::vector<std::pair<std::array<int, 5>, Place*>> ranks;
  for (Worker& worker : workers) {
    const int entry = layout_.position(worker.stage).entry;
    for (int rank = 0; rank < std::ssize(worker.gpus); ++rank) {
      const std::array<int, 4> along{rank % worker.tp, rank / worker.tp, worker.first_lane,
                                     worker.stage};  // Indexed by Axis.
      const auto at = [&](int i) { return along[static_cast<int>(layout_.options.order[i])]; };
      ranks.push_back({{entry, at(3), at(2), at(1), at(0)}, &worker.gpus[rank]});
    }
  }
  std::ranges::sort(ranks);
  for (int rank = 0; rank < std::ssize(ranks); ++rank)
    *ranks[rank].second = {rank / per_node, rank % per_node};
}

/// Removes the vacant nodes from the numbering, and maps each absent worker to the GPUs of its first runner.
void Placement::vacate(std::vector<Worker>& workers) {
  const int per_node = workload_->cluster.gpus_per_node;
  const std::vector<int>& vacant = layout_.vacant;
  for (const StandIn& stand_in : layout_.stand_ins) workers[stand_in.worker].runners = stand_in.runners;
  std::vector<int> by_gpu(static_cast<std::size_t>(fabric_.nodes()) * per_node, -1);
  for (Worker& worker : workers) {
    if (worker.absent()) continue;
    for (Place& gpu : worker.gpus) {
      gpu.node -= static_cast<int>(std::ranges::lower_bound(vacant, gpu.node) - vacant.begin());
      by_gpu[gpu.node * per_node + gpu.gpu] = index(worker);
    }
  }
  worker_by_gpu_ = std::make_shared<std::vector<int>>(std::move(by_gpu));
  for (const StandIn& stand_in : layout_.stand_ins) {
    Worker& absent = workers[stand_in.worker];
    absent.gpus = absent.paired_with(workers[stand_in.runners.front()].gpus);
  }
}

Placement Placement::with_twins(int count) const {
  Placement fewer_links = *this;
  fewer_links.fabric_.set_twins(count);
  return fewer_links;
}

Placement Placement::with_slow(const SlowNodes& slow) const {
  Placement slowed = *this;
  slowed.fabric_.set_slow(slow);
  return slowed;
}

double Placement::speed(const Worker& worker) const {
  double least = 1;
  for (const Place gpu : worker.gpus) least = std::min(least, fabric_.speed(gpu.node).compute);
  return least;
}

const Worker* Placement::worker_on(Place gpu) const {
  const int found = (*worker_by_gpu_)[gpu.node * workload_->cluster.gpus_per_node + gpu.gpu];
  return found < 0 ? nullptr : &workers()[found];
}

std::set<int> Placement::workers_on(const std::vector<int>& nodes) const {
  std::set<int> found;
  for (const int node : nodes) {
    for (int gpu = 0; gpu < workload_->cluster.gpus_per_node; ++gpu) {
      if (const Worker* worker = worker_on({node, gpu})) found.insert(index(*worker));
    }
  }
  for (const StandIn& stand_in : layout_.stand_ins) {
    if (found.contains(stand_in.runners.front())) found.insert(stand_in.worker);
  }
  return found;
}

const Worker& Placement::worker_in_lane(int lane, int stage) const {
  const Worker& first = worker(0, stage);
  return worker((lane - first.first_lane) / (first.end_lane - first.first_lane), stage);
}

int Placement::sequences(int first_lane, int end_lane, int microbatch) const {
  const int size = layout_.micro_batch;
  int total = 0;
  for (int lane = first_lane; lane < end_lane; ++lane)
    total += std::clamp(lanes_[lane] - microbatch * size, 0, size);
  return total;
}

PassShape Placement::shape(const Worker& worker, int microbatch) const {
  return layout_.shape(worker.stage, sequences(worker.first_lane, worker.end_lane, microbatch));
}

}  // namespace elsim::inline layout
