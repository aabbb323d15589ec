#pragma once

#include <memory>

#include "sim/cluster/cluster.hpp"
#include "sim/model/model.hpp"
#include "sim/model/training.hpp"

namespace elsim::inline layout {

/// What is trained, how and where: all that stays the same from one layout to the next.
struct Workload {
  std::shared_ptr<const Model> model;
  Training training;
  Cluster cluster;
  double compute_scale = 1;  // on all of the model's times, to match a measured step
};

}  // namespace elsim::inline layout
