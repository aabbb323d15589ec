#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sim/step/background.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// The background transfers that run concurrently with a task graph, and the options of the execution.
struct StepEnvironment {
  std::array<const Background*, channels.size()> transfers{};  // The transfers that `backlog` refers to.
  Backlog backlog;
  TaskId update = no_task;  // The task that must wait for snapshots in flight.
  /// If set, the execution continues until this channel is idle or, if its transfer stalls training, until
  /// the stall ends.
  std::optional<Channel> awaited;
  /// If set, this kind of traffic takes no time. Comparing with a normal execution shows what it costs.
  std::optional<Traffic> free_traffic;
};

/// The result of executing a task graph. Times count from the start of the execution.
struct Execution {
  Seconds duration;
  std::vector<Seconds> starts;  // `starts` and `ends` are indexed by task.
  std::vector<Seconds> ends;
  std::array<std::vector<Seconds>, channels.size()> phase_ends;
  Backlog backlog;  // The transfers that are still in flight at the end.
  std::array<std::optional<Seconds>, channels.size()> commits;
};

/// Runs every task on the engine, concurrently with the background transfers.
Execution execute(const TaskGraph& graph, const StepEnvironment& environment = {});

}  // namespace elsim::inline step
