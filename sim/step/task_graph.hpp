#pragma once

// The graph of computation and communication tasks that represents a step, and the routes of its flows.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "sim/cluster/route.hpp"
#include "sim/layout/schedule.hpp"

namespace elsim::inline step {

enum class Traffic : std::uint8_t { tp, cp, ep, dp, pp, redundancy, offload, none };
inline constexpr std::array traffic_kinds{Traffic::tp, Traffic::cp,         Traffic::ep,     Traffic::dp,
                                          Traffic::pp, Traffic::redundancy, Traffic::offload};

using TaskId = int;
inline constexpr TaskId no_task = -1;

/// The time that traffic adds to a computation without being simulated as a flow. This covers tp, cp and ep
/// traffic that stays on the intra-node links, and the slowdown when overlapped dp traffic occupies
/// multiprocessors.
struct InlineTraffic {
  Seconds tp;
  Seconds cp;
  Seconds ep;
  Seconds dp;

  /// Returns the total time, leaving out the traffic of `kind` if one is given.
  Seconds without(std::optional<Traffic> kind) const {
    const auto unless = [&](Traffic own, Seconds time) { return kind == own ? Seconds{} : time; };
    return unless(Traffic::tp, tp) + unless(Traffic::cp, cp) + unless(Traffic::ep, ep) +
           unless(Traffic::dp, dp);
  }
};

/// The worker and the pass that a task belongs to, for display in the timeline.
struct Owner {
  int stage = -1;
  int replica = 0;
  std::optional<Pass> pass;
  int replicas = 1;  // Number of replicas that the task represents.
};

/// A task takes `time` and then, if it has a route, sends `bytes` on each of the route's streams.
struct Task {
  Seconds time;  // The compute time, or a flow's latency.
  Bytes bytes;
  int route = -1;
  Traffic traffic = Traffic::none;
  InlineTraffic inlined;
  Owner owner;
  /// The `TaskGraph::device` that runs the task, if several streams of kernels share a worker's GPUs, or else
  /// -1.
  int device = -1;
  bool yields = false;  // If true, the task starts only when its device has nothing else to do.
  Bytes tensor;         // For a collective, the size of the tensor on each GPU.

  bool occupies_device() const { return device >= 0 && time > Seconds{}; }
};

/// Identifies a route by its purpose (`role`) and by indices (`whose`) whose meaning depends on the role.
struct RouteName {
  enum class Role : std::uint8_t { pp, tp, cp, ep, dp, tied, entries, copy, refetch, fetch, store };
  Role role = Role::pp;
  std::array<int, 4> whose{};
  int pipeline = -1;  // First pipeline of the class that uses the route; -1 if all pipelines share it.

  friend auto operator<=>(const RouteName&, const RouteName&) = default;
};

/// The routes of a task graph. Steps that differ only in their tasks reuse the routes by name.
struct Wiring {
  struct Wire {
    int route = -1;    // Index into `routes`, or -1 if the traffic needs no flow.
    int channels = 1;  // Number of streams that each rank of a ring sends on, or that carry all of an
                       // all-to-all's tensor.
  };
  /// One pipeline's part of a folded route: the entries [first, end) of the route's links.
  struct Member {
    int route = 0;
    int pipeline = 0;
    std::size_t first = 0;
    std::size_t end = 0;
    Seconds latency;
  };

  std::vector<Route> routes;
  std::map<RouteName, Wire> wires;
  std::vector<Member> members;
  bool has_only_bottlenecks = false;  // Whether `engine::keep_bottlenecks` has rewritten the routes.

  int add(Route route) {
    routes.push_back(std::move(route));
    return static_cast<int>(routes.size()) - 1;
  }
  /// Returns the wire called `name`. If the name is new, `make(route)` fills in the route and returns its
  /// number of channels, or 0 if no flow is needed.
  template <class Make>
  Wire wire(const RouteName& name, Make make) {
    const auto [entry, added] = wires.try_emplace(name);
    if (!added) return entry->second;
    Route route;
    if (const int count = make(route); count > 0) entry->second = {add(std::move(route)), count};
    return entry->second;
  }
  /// Calls `add()`, which must add one pipeline's streams to the route, and records them as a `Member`. It
  /// must be called from the `make` callback of `wire`.
  template <class Add>
  void add_member(Route& route, int pipeline, Add add) {
    const std::size_t first = route.links.size();
    const Seconds before = std::exchange(route.latency, {});
    add();
    members.push_back({static_cast<int>(routes.size()), pipeline, first, route.links.size(), route.latency});
    route.latency = std::max(route.latency, before);
  }
};

/// A dependency graph of tasks. Each task starts when all of its predecessors have ended. The order of a
/// GPU's kernels and a stage's wait for its send buffer are ordinary edges.
struct TaskGraph : Wiring {
  using Wiring::add;

  /// One entry of a linked list of the tasks that wait for a task.
  struct Edge {
    TaskId successor = no_task;
    int next = -1;  // Index into `edges`, or -1 at the end of the list.
  };
  /// What the executor needs to know about most tasks. It is kept apart from them, so that it stays in the
  /// processor's cache.
  struct Vertex {
    Seconds time;  // All of the task's time, or a negative one if it needs a route or a device.
    int predecessors = 0;
    int first_edge = -1;
  };

  std::vector<Task> tasks;
  std::vector<Vertex> vertices;  // One entry for each task.
  std::vector<Edge> edges;
  std::map<int, int> devices;  // The number of each device, by its worker.
  Owner owner;                 // The owner given to the tasks that are added next.

  /// Returns the number of the device that stands for the worker's GPUs. It runs one task at a time, in the
  /// order in which they become ready. Of tasks that become ready together, the one that was added first goes
  /// first.
  int device(int worker) { return devices.try_emplace(worker, devices.size()).first->second; }

  TaskId add(const Task& task, std::initializer_list<TaskId> after = {}) {
    tasks.emplace_back(task).owner = owner;
    vertices.push_back(
        {task.route >= 0 || task.occupies_device() ? Seconds{-1} : task.time + task.inlined.without({})});
    const TaskId id = static_cast<TaskId>(tasks.size()) - 1;
    for (const TaskId before : after) order(before, id);
    return id;
  }

  /// Adds a flow. `rounds` is how many times the flow pays its route's latency.
  TaskId send(Traffic traffic, int route, Bytes bytes, std::initializer_list<TaskId> after = {},
              double rounds = 1) {
    return add({routes[route].latency * rounds, bytes, route, traffic}, after);
  }

  /// Makes `after` wait for `before`. It does nothing if either is `no_task`.
  void order(TaskId before, TaskId after) {
    if (before == no_task || after == no_task) return;
    ++vertices[after].predecessors;
    edges.push_back({after, std::exchange(vertices[before].first_edge, static_cast<int>(edges.size()))});
  }
};

}  // namespace elsim::inline step
