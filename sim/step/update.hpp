#pragma once

#include "sim/step/worker_class.hpp"

namespace elsim::inline step {

/// The last task of an optimizer update, and the update's compute time.
struct Update {
  TaskId end = no_task;
  Seconds compute;
};

/// Adds the optimizer update of a worker class, to start when `go` ends. It includes the PCIe transfers of
/// any offloaded moments.
Update add_optimizer_update(TaskGraph& graph, const Placement& placement, const WorkerClass& worker_class,
                            TaskId go);

}  // namespace elsim::inline step
