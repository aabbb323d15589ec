#pragma once

#include <memory>
#include <set>
#include <vector>

#include "sim/cluster/fabric.hpp"
#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

/// The tp x cp GPUs that run one replica of one stage. A worker is absent if its node is gone.
struct Worker {
  int replica = 0;
  int stage = 0;
  int first_lane = 0;  // The worker runs the sequences of lanes [first_lane, end_lane).
  int end_lane = 1;
  int tp = 1;
  /// The worker's GPUs, with the tp rank varying fastest and then the cp rank. An absent worker lists the
  /// GPUs of its first runner.
  std::vector<Place> gpus;
  int pipeline = 0;          // Pipelines are numbered consecutively across all entries.
  std::vector<int> runners;  // The workers that stand in for this one if it is absent.

  bool absent() const { return !runners.empty(); }
  /// Returns one of `others` for each of the worker's GPUs, spread evenly and in order.
  std::vector<Place> paired_with(const std::vector<Place>& others) const {
    if (others.size() == gpus.size()) return others;
    std::vector<Place> pairs(gpus.size());
    for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = others[i * others.size() / pairs.size()];
    return pairs;
  }
};

/// Assigns a layout's workers to the GPUs of nodes 0 to n - 1. The job decides which nodes of the cluster
/// those numbers refer to.
class Placement {
 public:
  /// `racks` comes from `Cluster::racks_of`. The workload must outlive the placement.
  Placement(const Workload& workload, Layout layout, std::vector<int> racks);
  /// Places the layout on the nodes that `starting_nodes` chooses.
  Placement(const Workload& workload, const Layout& layout);

  // These two return a copy with a changed fabric. Copies are cheap, since they share their workers.
  Placement with_slow(const SlowNodes& slow) const;
  Placement with_twins(int count) const;
  /// Returns the speed of the worker's slowest GPU, as a fraction of the nominal speed.
  double speed(const Worker& worker) const;

  const Workload& workload() const { return *workload_; }
  const Layout& layout() const { return layout_; }
  const Fabric& fabric() const { return fabric_; }

  int stages() const { return static_cast<int>(first_worker_.size()) - 1; }
  int pipelines() const { return workers().back().pipeline + 1; }
  int replicas(int stage) const { return first_worker_[stage + 1] - first_worker_[stage]; }
  const std::vector<Worker>& workers() const { return *workers_; }
  int index(const Worker& worker) const { return first_worker_[worker.stage] + worker.replica; }
  const Worker& worker(int replica, int stage) const { return workers()[first_worker_[stage] + replica]; }
  /// Returns the worker of `stage` that runs `lane`.
  const Worker& worker_in_lane(int lane, int stage) const;

  /// Returns the lane's number of sequences in a step.
  int sequences_of(int lane) const { return lanes_[lane]; }
  /// Returns the number of sequences in one micro-batch, summed over lanes [first_lane, end_lane). A lane
  /// that has finished its share of the batch adds none.
  int sequences(int first_lane, int end_lane, int microbatch) const;
  PassShape shape(const Worker& worker, int microbatch) const;
  /// Returns the worker that the GPU belongs to, or null if the GPU is unused.
  const Worker* worker_on(Place gpu) const;
  /// Returns the indices of the workers that have a GPU on any of the nodes. An absent worker has those of
  /// its first runner.
  std::set<int> workers_on(const std::vector<int>& nodes) const;

 private:
  void assign_gpus(std::vector<Worker>& workers) const;
  void vacate(std::vector<Worker>& workers);

  const Workload* workload_;
  Layout layout_;
  Fabric fabric_;
  std::vector<int> lanes_;  // Number of sequences per step in each lane.
  std::shared_ptr<const std::vector<Worker>> workers_;
  std::vector<int> first_worker_;  // Index in `workers_` of each stage's first worker.
  std::shared_ptr<const std::vector<int>> worker_by_gpu_;
};

inline int nodes_of(const Workload& workload, const Layout& layout) {
  return workload.cluster.nodes_for(layout.gpus()) - static_cast<int>(layout.vacant.size());
}

}  // namespace elsim::inline layout
