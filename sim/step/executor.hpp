#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/fidelity.hpp"
#include "sim/step/background.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// The transfer of each channel, which is empty if the channel is idle.
using Transfers = std::array<Background, channels.size()>;

/// The background transfers that run concurrently with a task graph, and the options of the execution.
struct StepEnvironment {
  const Transfers* transfers = nullptr;  // The transfers that `backlog` refers to.
  Backlog backlog;
  TaskId update = no_task;  // The task that must wait for snapshots in flight.
  /// If set, the execution continues until this channel is idle or, if its transfer stalls training, until
  /// the stall ends.
  std::optional<Channel> awaited;
  /// If set, this kind of traffic takes no time. Comparing with a normal execution shows what it costs.
  std::optional<Traffic> free_traffic;
  Fidelity fidelity = Fidelity::jump;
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

/// From some time on, the same tasks and transfers run at other speeds. The graph and the transfers differ
/// from the first ones only in their times and their links.
struct Retiming {
  Seconds at;
  const TaskGraph* graph = nullptr;
  const Transfers* transfers = nullptr;
};

/// Runs every task on the engine, concurrently with the background transfers. `retimings` is in order of
/// time.
Execution execute(const TaskGraph& graph, const StepEnvironment& environment = {},
                  std::span<const Retiming> retimings = {});

}  // namespace elsim::inline step
