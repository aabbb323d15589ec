#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "sim/step/background.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// What goes on beside a graph, and what is asked of it.
struct StepEnvironment {
  std::array<const Background*, channels.size()> transfers{};  // what the backlog refers to
  Backlog backlog;
  TaskId update = no_task;              // waits for snapshots in flight
  std::optional<Channel> awaited;       // go on until this channel is idle, or past the phase that stalls
  std::optional<Traffic> free_traffic;  // takes no time, which shows what it costs
};

struct Execution {
  Seconds duration;
  std::vector<Seconds> starts;  // by task
  std::vector<Seconds> ends;
  std::array<std::vector<Seconds>, channels.size()> phase_ends;
  Backlog backlog;  // what is still in flight
  std::array<std::optional<Seconds>, channels.size()> commits;
};

/// Runs every task on the engine, beside the background transfers.
Execution execute(const TaskGraph& graph, const StepEnvironment& environment = {});

}  // namespace elsim::inline step
