#pragma once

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

/// What traffic adds to a computation without being a flow of its own: tp, cp and ep that stay on the
/// intra-node links, and the multiprocessors that dp traffic takes from it.
struct Folded {
  Seconds tp;
  Seconds cp;
  Seconds ep;
  Seconds dp;

  Seconds without(std::optional<Traffic> kind) const {
    const auto unless = [&](Traffic own, Seconds time) { return kind == own ? Seconds{} : time; };
    return unless(Traffic::tp, tp) + unless(Traffic::cp, cp) + unless(Traffic::ep, ep) +
           unless(Traffic::dp, dp);
  }
};

/// Whose a task is, for the timeline.
struct Owner {
  int stage = -1;
  int replica = 0;
  std::optional<Pass> pass;
  int replicas = 1;  // that it stands for
};

/// Waits for `time`, then sends `bytes` on each stream of its route, if it has one.
struct Task {
  Seconds time;  // computation, or a flow's latency
  Bytes bytes;
  int route = -1;
  Traffic traffic = Traffic::none;
  Folded folded;
  Owner owner;
  int device = -1;      // GPUs that several streams of kernels share, which run one task at a time
  bool yields = false;  // it starts only when its device has nothing else to do
};

/// What a route is for, and whose it is.
struct RouteName {
  enum class Role : std::uint8_t {
    activations,
    tp,
    cp,
    ep,
    shards,
    groups,
    tied,
    entries,
    copy,
    refetch,
    fetch,
    store
  };
  Role role = Role::activations;
  std::array<int, 4> whose{};
  int pipeline = -1;  // the first of the class whose streams it bundles, if it is not for all

  friend auto operator<=>(const RouteName&, const RouteName&) = default;
};

/// The routes of a graph. Steps that differ only in their tasks find them here again by name.
struct Wiring {
  struct Wire {
    int route = -1;    // none where the traffic needs no flow
    int channels = 1;  // the streams that each rank of a collective sends on
  };
  /// The links of a route that belong to one of the pipelines that it stands for.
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

  int add(Route route) {
    routes.push_back(std::move(route));
    return static_cast<int>(routes.size()) - 1;
  }
  /// `make(route)` fills the route if the name is new, and returns its channels: 0 for no flow.
  template <class Make>
  Wire wire(const RouteName& name, Make make) {
    const auto [entry, added] = wires.try_emplace(name);
    if (!added) return entry->second;
    Route route;
    if (const int count = make(route); count > 0) {
      entry->second = {static_cast<int>(routes.size()), count};
      routes.push_back(std::move(route));
    }
    return entry->second;
  }
  /// While a route is made: `add()` adds the streams of that pipeline.
  template <class Add>
  void add_member(Route& route, int pipeline, Add add) {
    const std::size_t first = route.links.size();
    const Seconds before = std::exchange(route.latency, {});
    add();
    members.push_back({static_cast<int>(routes.size()), pipeline, first, route.links.size(), route.latency});
    route.latency = std::max(route.latency, before);
  }
};

/// Work as tasks, each of which starts when all that it waits for have ended. The order of a GPU's kernels
/// and a stage's wait for its send buffer are edges like any other.
struct TaskGraph : Wiring {
  using Wiring::add;

  std::vector<Task> tasks;
  std::vector<std::pair<TaskId, TaskId>> edges;
  Owner owner;  // of the tasks that are added next

  TaskId add(const Task& task, std::initializer_list<TaskId> after = {}) {
    tasks.emplace_back(task).owner = owner;
    const TaskId id = static_cast<TaskId>(tasks.size()) - 1;
    for (const TaskId before : after) order(before, id);
    return id;
  }

  /// `rounds` is how many times the flow pays its route's latency.
  TaskId send(Traffic traffic, int route, Bytes bytes, std::initializer_list<TaskId> after = {},
              double rounds = 1) {
    return add({routes[route].latency * rounds, bytes, route, traffic}, after);
  }

  /// Either may be `no_task`, which orders nothing.
  void order(TaskId before, TaskId after) {
    if (before != no_task && after != no_task) edges.emplace_back(before, after);
  }
};

}  // namespace elsim::inline step
