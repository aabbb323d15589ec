#pragma once

#include <vector>

#include "sim/cluster/fabric.hpp"
#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

/// The tp x cp GPUs that run one replica of one stage.
struct Worker {
  int replica = 0;
  int stage = 0;
  int first_lane = 0;  // the lanes whose sequences it runs
  int end_lane = 1;
  int tp = 1;
  std::vector<Place> gpus;   // tp rank fastest, then cp rank; if it is absent, those of its first runner
  int pipeline = 0;          // counted through all entries
  std::vector<int> runners;  // the workers that stand in for it

  bool absent() const { return !runners.empty(); }
};

/// A layout's workers on nodes 0 to n - 1. Which nodes of the cluster those are is the job's business.
class Placement {
 public:
  /// `racks` is from `Cluster::racks_of`. The workload must outlive the placement.
  Placement(const Workload& workload, Layout layout, std::vector<int> racks);
  /// On the nodes that a job in this layout starts on.
  Placement(const Workload& workload, const Layout& layout);

  Placement with_slow(const SlowNodes& slow) const;
  /// The speed of the slowest of its GPUs.
  double pace(const Worker& worker) const;

  const Workload& workload() const { return *workload_; }
  const Layout& layout() const { return layout_; }
  const Fabric& fabric() const { return fabric_; }

  int stages() const { return static_cast<int>(first_worker_.size()) - 1; }
  int pipelines() const { return workers_.back().pipeline + 1; }
  int replicas(int stage) const { return first_worker_[stage + 1] - first_worker_[stage]; }
  const std::vector<Worker>& workers() const { return workers_; }
  int index(const Worker& worker) const { return first_worker_[worker.stage] + worker.replica; }
  const Worker& worker(int replica, int stage) const { return workers_[first_worker_[stage] + replica]; }
  /// The worker of that stage which runs the lane.
  const Worker& worker_in_lane(int lane, int stage) const;

  /// Of one micro-batch, in lanes [first, end). Past the end of a lane's batch it has none.
  int sequences(int first_lane, int end_lane, int microbatch) const;
  PassShape shape(const Worker& worker, int microbatch) const;
  /// The worker that the GPU belongs to, if any.
  const Worker* worker_on(Place gpu) const;

 private:
  void assign_gpus();
  void vacate();

  const Workload* workload_;
  Layout layout_;
  Fabric fabric_;
  std::vector<int> lanes_;  // their sequences in each step
  std::vector<Worker> workers_;
  std::vector<int> first_worker_;  // by stage
  std::vector<int> worker_by_gpu_;
};

inline int nodes_of(const Workload& workload, const Layout& layout) {
  return workload.cluster.nodes_for(layout.gpus()) - static_cast<int>(layout.vacant.size());
}

}  // namespace elsim::inline layout
