#pragma once

#include <memory>

#include "sim/cluster/cluster.hpp"
#include "sim/model/model.hpp"
#include "sim/model/training.hpp"

namespace elsim::inline layout {

/// The model, the training settings and the cluster: everything that stays the same when the layout changes.
struct Workload {
  std::shared_ptr<const Model> model;
  Training training;
  Cluster cluster;
  double compute_scale = 1;  // Factor on all compute times, used to match a measured step time.
};

}  // namespace elsim::inline layout
