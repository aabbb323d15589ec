#include "sim/step/executor.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "sim/base/invariant.hpp"
#include "sim/base/time.hpp"
#include "sim/engine/engine.hpp"

namespace elsim::inline step {
namespace {

// A delay that is longer than any rounding error of the clock, and far shorter than the job clock's
// resolution of one nanosecond.
constexpr Seconds instant{1e-11};
// The engine's tag for the timer of the next retiming.
constexpr int retiming_tag = -1;

/// Lists, for each task, the tasks that wait for it.
class Successors {
 public:
  explicit Successors(const TaskGraph& graph) : first_(graph.tasks.size() + 1), tasks_(graph.edges.size()) {
    for (const auto& edge : graph.edges) ++first_[edge.first];
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    for (std::size_t i = tasks_.size(); i-- > 0;)
      tasks_[--first_[graph.edges[i].first]] = graph.edges[i].second;
  }

  std::span<const TaskId> of(TaskId task) const {
    return std::span(tasks_).subspan(first_[task], first_[task + 1] - first_[task]);
  }

 private:
  // The successors of task t are `tasks_[first_[t]]` up to, but not including, `tasks_[first_[t + 1]]`.
  std::vector<int> first_;
  std::vector<TaskId> tasks_;
};

/// Refers to one leg of a transfer in flight. The legs' engine tags and routes are numbered after those of
/// the graph, in the order of `legs_ahead`.
struct LegRef {
  Channel channel;
  int phase = 0;
  int index = 0;
  const Leg& in(const Transfers& transfers) const { return transfers[channel].phases[phase][index]; }
};

std::vector<LegRef> legs_ahead(const StepEnvironment& environment) {
  std::vector<LegRef> legs;
  for (const Channel channel : channels) {
    const InFlight& flight = environment.backlog[channel];
    if (flight.idle()) continue;
    const auto& phases = (*environment.transfers)[channel].phases;
    for (int phase = flight.phase; phase < std::ssize(phases); ++phase) {
      for (int i = 0; i < std::ssize(phases[phase]); ++i) legs.push_back({channel, phase, i});
    }
  }
  return legs;
}

/// Runs one task graph on the engine. It starts each task once all of the task's predecessors have ended.
class Executor {
 public:
  Executor(const TaskGraph& graph, const StepEnvironment& environment, std::span<const Retiming> retimings)
      : graph_(&graph), transfers_(environment.transfers), environment_(environment), retimings_(retimings) {
    start_engine();
    for (const auto& edge : graph.edges) ++waiting_for_[edge.second];
    for (const Task& task : graph.tasks) {
      if (task.device >= std::ssize(devices_)) devices_.resize(task.device + 1);
    }
    for (const Channel channel : channels) {
      if (holds_update(channel)) ++waiting_for_[environment.update];
    }
  }

  Execution run() && {
    for (TaskId task = 0; task < tasks_; ++task) {
      if (waiting_for_[task] == 0) start(task);
    }
    for (const Channel channel : channels) {
      if (!result_.backlog[channel].idle()) start_phase(channel);
    }
    // The engine's tags number the tasks first, then the legs, and then one wake-up timer for each device.
    for (int left = tasks_; left > 0 || awaits_transfer();) {
      const std::optional<int> tag = engine_->next();
      if (!tag) throw std::logic_error("the tasks of a step wait for each other");
      if (*tag == retiming_tag) {
        retime();
      } else if (*tag < tasks_) {
        --left;
        running_tasks_[*tag] = false;
        result_.ends[*tag] = now();
        if (occupies(*tag)) devices_[graph_->tasks[*tag].device].busy = false;
        for (const TaskId next : successors_.of(*tag)) release(next);
        if (occupies(*tag)) dispatch(graph_->tasks[*tag].device, false);
      } else if (*tag < first_device_tag()) {
        end_leg(legs_[*tag - tasks_]);
      } else {
        dispatch(*tag - first_device_tag(), true);
      }
    }
    result_.duration = now();
    for (const Channel channel : channels) suspend(channel);
    return std::move(result_);
  }

 private:
  /// A worker's GPUs when several streams of kernels share them. They run one task at a time.
  struct Device {
    bool busy = false;
    std::array<std::vector<TaskId>, 2> ready;  // Normal tasks are in queue 0, and yielding tasks in queue 1.
  };

  Seconds now() const { return engine_started_ + engine_->now(); }

  void start_engine() {
    std::vector<Route> routes = graph_->routes;
    for (const LegRef& ref : legs_) routes.push_back(ref.in(*transfers_).route);
    engine_.reset();  // SimGrid serves one engine at a time
    engine_ = std::make_unique<engine::Engine>(routes, environment_.fidelity);
    if (!retimings_.empty()) engine_->wait(retiming_tag, retimings_.front().at - engine_started_);
  }

  /// Moves all that is running to a new engine with the next speeds. A computation keeps the share that it
  /// has left, and a flow its bytes.
  void retime() {
    std::map<int, engine::Engine::Waiting> running = engine_->cancel_timers();
    const auto take_flow = [&](int tag) {
      if (!running.contains(tag)) running[tag] = {{}, engine_->cancel(tag)};
    };
    for (TaskId id = 0; id < tasks_; ++id) {
      if (running_tasks_[id]) take_flow(id);
    }
    for (const Channel channel : channels)
      for_each_running_leg(channel, [&](int number, std::int64_t /*left*/) { take_flow(tasks_ + number); });

    const TaskGraph& before = *std::exchange(graph_, retimings_.front().graph);
    ensure(graph_->tasks.size() == before.tasks.size(), "a change of speed leaves a step's tasks the same");
    transfers_ = retimings_.front().transfers;
    retimings_ = retimings_.subspan(1);
    engine_started_ = now();
    start_engine();
    for (auto [tag, rest] : running) {
      const int route = tag < tasks_ ? graph_->tasks[tag].route : route_of_leg(tag - tasks_);
      if (route < 0 && rest.left > Seconds{})
        rest.left = rest.left * (time_of(graph_->tasks[tag]) / time_of(before.tasks[tag]));
      engine_->send(tag, route, rest.bytes, rest.left);
    }
    // A device's wake-up that had ended but was not reported yet would otherwise be lost.
    for (int number = 0; number < std::ssize(devices_); ++number) dispatch(number, false);
  }

  Seconds time_of(const Task& task) const {
    return task.time + task.inlined.without(environment_.free_traffic);
  }
  int route_of_leg(int number) const { return static_cast<int>(graph_->routes.size()) + number; }
  int first_device_tag() const { return tasks_ + static_cast<int>(legs_.size()); }
  /// Whether the task needs a shared device to itself.
  bool occupies(TaskId id) const {
    return graph_->tasks[id].device >= 0 && graph_->tasks[id].time > Seconds{};
  }

  /// Starts the device's next task if the device is free. A yielding task first waits until all other events
  /// at this instant have been handled, which `settled` indicates.
  void dispatch(int number, bool settled) {
    Device& device = devices_[number];
    std::vector<TaskId>& next = device.ready[device.ready[0].empty() ? 1 : 0];
    if (device.busy || next.empty()) return;
    if (graph_->tasks[next.front()].yields && !settled) {
      engine_->wait(first_device_tag() + number, instant);
      return;
    }
    device.busy = true;
    begin(next.front());
    next.erase(next.begin());
  }

  void start(TaskId id) {
    if (!occupies(id)) {
      begin(id);
      return;
    }
    const Task& task = graph_->tasks[id];
    devices_[task.device].ready[task.yields ? 1 : 0].push_back(id);
    dispatch(task.device, false);
  }

  void begin(TaskId id) {
    const Task& task = graph_->tasks[id];
    result_.starts[id] = now();
    running_tasks_[id] = true;
    if (task.route < 0) {
      engine_->wait(id, time_of(task));
    } else if (environment_.free_traffic == task.traffic) {
      engine_->wait(id, {});
    } else {
      engine_->send(id, task.route, task.bytes, task.time);
    }
  }

  void release(TaskId task) {
    if (--waiting_for_[task] == 0) start(task);
  }

  bool awaits_transfer() const {
    const std::optional<Channel> awaited = environment_.awaited;
    if (!awaited || result_.backlog[*awaited].idle()) return false;
    return !(*transfers_)[*awaited].stalls || reads_gpus(*awaited);
  }

  bool reads_gpus(Channel channel) const {
    const InFlight& flight = result_.backlog[channel];
    return !flight.idle() && flight.phase < (*transfers_)[channel].snapshot_phases;
  }
  /// Whether the optimizer's update must wait, because the channel's transfer is still reading GPU state.
  bool holds_update(Channel channel) const { return environment_.update != no_task && reads_gpus(channel); }

  /// Calls `visit(number in legs_, amount left)` for each unfinished leg of the channel's phase.
  template <class Visit>
  void for_each_running_leg(Channel channel, Visit visit) {
    InFlight& flight = result_.backlog[channel];
    for (int number = 0; number < std::ssize(legs_) && !flight.idle(); ++number) {
      const LegRef& ref = legs_[number];
      if (ref.channel == channel && ref.phase == flight.phase && flight.left[ref.index] > 0)
        visit(number, flight.left[ref.index]);
    }
  }

  void start_phase(Channel channel) {
    phase_started_[channel] = now();
    for_each_running_leg(channel, [&](int number, std::int64_t left) {
      ++running_[channel];
      if (legs_[number].in(*transfers_).is_wait()) {
        engine_->wait(tasks_ + number, to_seconds(Time{left}));
      } else {
        engine_->send(tasks_ + number, route_of_leg(number), Bytes{static_cast<double>(left)}, {});
      }
    });
    if (running_[channel] == 0 && next_phase(channel)) start_phase(channel);
  }

  void end_leg(const LegRef& ref) {
    result_.backlog[ref.channel].left[ref.index] = 0;
    if (--running_[ref.channel] == 0 && next_phase(ref.channel)) start_phase(ref.channel);
  }

  /// Moves the channel's transfer to its next phase. Returns false if there is none, in which case the
  /// transfer commits.
  bool next_phase(Channel channel) {
    const bool held = holds_update(channel);
    result_.phase_ends[channel].push_back(now());
    InFlight& flight = result_.backlog[channel];
    flight = in_phase((*transfers_)[channel], flight.transfer, flight.phase + 1);
    if (held && !holds_update(channel)) release(environment_.update);
    if (flight.idle()) result_.commits[channel] = now();
    return !flight.idle();
  }

  /// Records what is left of each running leg when the execution ends. If nothing is left of any, the phase
  /// ends now.
  void suspend(Channel channel) {
    InFlight& flight = result_.backlog[channel];
    if (flight.idle()) return;
    for_each_running_leg(channel, [&](int number, std::int64_t& left) {
      const Time waited = to_time(now() - phase_started_[channel]);
      left = legs_[number].in(*transfers_).is_wait() ? std::max<std::int64_t>(left - waited.count(), 0)
                                                     : std::llround(engine_->cancel(tasks_ + number).value);
    });
    if (std::ranges::all_of(flight.left, [](std::int64_t left) { return left == 0; })) next_phase(channel);
  }

  const TaskGraph* graph_;
  const Transfers* transfers_;
  const StepEnvironment& environment_;
  std::span<const Retiming> retimings_;  // those that are still to come
  int tasks_ = static_cast<int>(graph_->tasks.size());
  Successors successors_{*graph_};
  std::vector<bool> running_tasks_ = std::vector<bool>(tasks_);
  std::vector<int> waiting_for_ = std::vector<int>(tasks_);
  std::vector<LegRef> legs_ = legs_ahead(environment_);
  std::unique_ptr<engine::Engine> engine_;
  Seconds engine_started_;
  Execution result_{.starts = std::vector<Seconds>(tasks_),
                    .ends = std::vector<Seconds>(tasks_),
                    .backlog = environment_.backlog};
  std::vector<Device> devices_;
  std::array<int, channels.size()> running_{};
  std::array<Seconds, channels.size()> phase_started_;
};

}  // namespace

Execution execute(const TaskGraph& graph, const StepEnvironment& environment,
                  std::span<const Retiming> retimings) {
  return Executor(graph, environment, retimings).run();
}

}  // namespace elsim::inline step
