#pragma once

#include "sim/step/worker_class.hpp"

namespace elsim::inline step {

struct Update {
  TaskId end = no_task;
  Seconds compute;
};

/// Adds a crew's optimizer update, with the copies over PCIe of any moments that are offloaded.
Update add_optimizer_update(TaskGraph& graph, const Placement& placement, const WorkerClass& worker_class,
                            TaskId go);

}  // namespace elsim::inline step
