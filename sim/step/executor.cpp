#include "sim/step/executor.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "sim/base/invariant.hpp"
#include "sim/base/time.hpp"
#include "sim/engine/engine.hpp"
#include "sim/step/devices.hpp"

namespace elsim::inline step {
namespace {

// A delay that is longer than any rounding error of the clock, and far shorter than the job clock's
// resolution of one nanosecond.
constexpr Seconds instant{1e-11};
// The engine's tags for the timers of the next retiming, and of the end of the last task.
constexpr int retiming_tag = -1;
constexpr int end_tag = -2;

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

/// Runs one task graph on the engine. It starts each task once all of the task's predecessors have ended. A
/// task that needs neither a link nor a device ends at a time that is known when it starts, so it can run
/// ahead of the engine's clock, without an event.
class Executor {
 public:
  Executor(const TaskGraph& graph, const StepEnvironment& environment, std::span<const Retiming> retimings)
      : graph_(&graph), transfers_(environment.transfers), environment_(environment), retimings_(retimings) {
    start_engine();
    for (const Channel channel : channels) {
      if (holds_update(channel)) ++vertices_[environment.update].predecessors;
    }
  }

  Execution run() && {
    for (TaskId task = 0; task < tasks_; ++task) {
      if (vertices_[task].predecessors == 0) ready_.push_back(task);
    }
    for (const Channel channel : channels) {
      if (!result_.backlog[channel].idle()) start_phase(channel);
    }
    for (start_ready_tasks(); unfinished_ > 0 || awaits_transfer(); start_ready_tasks()) {
      if (const std::optional<int> tag =
              devices_.has_news() ? engine_->next(engine_->now() + instant) : engine_->next()) {
        handle(*tag);
      } else if (devices_.has_news()) {
        devices_.dispatch(graph_->tasks, [&](TaskId id) { begin(id, result_.starts[id] = now()); });
      } else {
        throw std::logic_error("the tasks of a step wait for each other");
      }
    }
    if (last_end_ > now()) {
      engine_->wait_until(end_tag, last_end_);
      for (int tag = 0; (tag = present(engine_->next())) != end_tag;) handle(tag);
    }
    result_.duration = now();
    for (const Channel channel : channels) suspend(channel);
    return std::move(result_);
  }

 private:
  Seconds now() const { return engine_started_ + engine_->now(); }

  engine::Bottlenecks platform() const {
    if (!graph_->has_only_bottlenecks) {
      std::vector<Route> routes = graph_->routes;
      for (const LegRef& ref : legs_) routes.push_back(ref.in(*transfers_).route);
      return engine::find_bottlenecks(routes);
    }
    engine::Bottlenecks platform;
    for (const Route& route : graph_->routes) platform.add(route);
    for (const LegRef& ref : legs_) platform.add(ref.in(*transfers_).route);
    return platform;
  }

  void start_engine() {
    engine_.reset();  // SimGrid serves one engine at a time
    engine_ = std::make_unique<engine::Engine>(platform(), environment_.fidelity);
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
  }

  Seconds time_of(const Task& task) const {
    return task.time + task.inlined.without(environment_.free_traffic);
  }
  int route_of_leg(int number) const { return static_cast<int>(graph_->routes.size()) + number; }
  int first_arrival_tag() const { return tasks_ + static_cast<int>(legs_.size()); }

  /// The engine's tags number the tasks first, then the legs, and then each task's arrival at its device.
  void handle(int tag) {
    if (tag == retiming_tag) {
      retime();
    } else if (tag < tasks_) {
      running_tasks_[tag] = false;
      if (graph_->tasks[tag].occupies_device()) devices_.free(graph_->tasks[tag].device);
      finish(tag, now());
    } else if (tag < first_arrival_tag()) {
      end_leg(legs_[tag - tasks_]);
    } else {
      devices_.enqueue(tag - first_arrival_tag());
    }
  }

  void start_ready_tasks() {
    while (!ready_.empty()) {
      const TaskId id = ready_.back();
      ready_.pop_back();
      const Seconds start = result_.starts[id];
      if (const Seconds time = vertices_[id].time; runs_ahead_ && time >= Seconds{}) {
        finish(id, start + time);
      } else if (graph_->tasks[id].occupies_device()) {
        start > now() ? engine_->wait_until(first_arrival_tag() + id, start) : devices_.enqueue(id);
      } else {
        begin(id, start);
      }
    }
  }

  void begin(TaskId id, Seconds start) {
    const Task& task = graph_->tasks[id];
    const Seconds at = start - engine_started_;
    running_tasks_[id] = true;
    if (task.route < 0) {
      engine_->wait_until(id, at + time_of(task));
    } else if (environment_.free_traffic == task.traffic) {
      engine_->wait_until(id, at);
    } else {
      engine_->send_at(id, task.route, task.bytes, at + task.time);
    }
  }

  void finish(TaskId id, Seconds end) {
    --unfinished_;
    result_.ends[id] = end;
    last_end_ = std::max(last_end_, end);
    for (int edge = vertices_[id].first_edge; edge >= 0; edge = graph_->edges[edge].next)
      release(graph_->edges[edge].successor, end);
  }

  void release(TaskId id, Seconds at) {
    result_.starts[id] = std::max(result_.starts[id], at);
    if (--vertices_[id].predecessors == 0) ready_.push_back(id);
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
    if (held && !holds_update(channel)) release(environment_.update, now());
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
  // Retimings and free traffic change the times that the vertices have.
  bool runs_ahead_ =
      retimings_.empty() && !environment_.free_traffic && environment_.fidelity == Fidelity::jump;
  int unfinished_ = tasks_;
  Seconds last_end_;
  std::vector<TaskGraph::Vertex> vertices_ = graph_->vertices;  // Only unfinished predecessors are counted.
  std::vector<TaskId> ready_;  // The tasks whose start is known, and that the engine has not been given yet.
  std::vector<bool> running_tasks_ = std::vector<bool>(tasks_);
  std::vector<LegRef> legs_ = legs_ahead(environment_);
  std::unique_ptr<engine::Engine> engine_;
  Seconds engine_started_;
  Execution result_{.starts = std::vector<Seconds>(tasks_),
                    .ends = std::vector<Seconds>(tasks_),
                    .backlog = environment_.backlog};
  Devices devices_{*graph_};
  std::array<int, channels.size()> running_{};
  std::array<Seconds, channels.size()> phase_started_;
};

}  // namespace

Execution execute(const TaskGraph& graph, const StepEnvironment& environment,
                  std::span<const Retiming> retimings) {
  return Executor(graph, environment, retimings).run();
}

}  // namespace elsim::inline step
