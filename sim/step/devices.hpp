#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// The queues of a graph's devices. What happens at one instant is collected first and decided together, so
/// the order in which the engine reports it makes no difference.
class Devices {
 public:
  explicit Devices(const TaskGraph& graph) : devices_(graph.devices.size()) {}

  void enqueue(TaskId id) { arrived_.push_back(id); }
  void free(int device) {
    devices_[device].busy = false;
    changed_.push_back(device);
  }
  /// Whether anything has happened since the last `dispatch`.
  bool has_news() const { return !arrived_.empty() || !changed_.empty(); }

  /// Calls `begin(task)` with the next task of each idle device. A yielding task goes only if no other one is
  /// ready.
  template <class Begin>
  void dispatch(const std::vector<Task>& tasks, Begin begin) {
    std::ranges::sort(arrived_);
    for (const TaskId id : arrived_)
      devices_[changed_.emplace_back(tasks[id].device)].ready[tasks[id].yields ? 1 : 0].push_back(id);
    for (const int number : changed_) {
      Device& device = devices_[number];
      std::vector<TaskId>& queue = device.ready[device.ready[0].empty() ? 1 : 0];
      if (device.busy || queue.empty()) continue;
      device.busy = true;
      begin(queue.front());
      queue.erase(queue.begin());
    }
    arrived_.clear();
    changed_.clear();
  }

 private:
  struct Device {
    bool busy = false;
    std::array<std::vector<TaskId>, 2> ready;  // Normal tasks are in queue 0, and yielding tasks in queue 1.
  };

  std::vector<Device> devices_;
  std::vector<TaskId> arrived_;
  std::vector<int> changed_;
};

}  // namespace elsim::inline step
