#include "sim/step/collectives.hpp"

#include <algorithm>
#include <limits>

namespace elsim::inline step {
namespace {

/// Adds the groups' streams to the route, and returns the number of its channels.
int add_groups(Route& route, const Fabric& fabric, const Groups& groups, Traffic traffic,
               const Routing& routing) {
  if (traffic == Traffic::ep) {
    // DeepEP's shares are no multiples of one rank's part, so they are rounded to finer streams.
    const int ranks = static_cast<int>(groups.front().size());
    const int channels = routing.dispatch.deepep ? 256 : ranks;
    const auto streams = [&](int together) {
      const Fanout fanout = routing.fanout(ranks, together);
      return std::pair<int, int>(std::lround(fanout.near * channels), std::lround(fanout.far * channels));
    };
    for (const std::vector<Place>& group : groups) route += fabric.all_to_all(group, streams);
    return channels;
  }
  const Rings rings = fabric.rings(groups);
  route += rings.route;
  return rings.channels;
}

/// Whether any group spans more than one NVLink domain.
bool spans_domains(const Fabric& fabric, const Groups& groups) {
  return std::ranges::any_of(groups, [&](const std::vector<Place>& group) {
    const int domain = fabric.nvlink_domain(group.front().node);
    return std::ranges::any_of(group, [&](Place gpu) { return fabric.nvlink_domain(gpu.node) != domain; });
  });
}

}  // namespace

Seconds idle_time(Collective collective, int ranks, Bytes tensor, Bandwidth rate, Seconds latency) {
  if (tensor == Bytes{}) return {};
  return latency * rounds_of(collective, ranks) + bytes_of(collective, ranks, tensor) / rate;
}

Communicator::Communicator(TaskGraph& graph, const Fabric& fabric, const RouteName& name, int ranks,
                           Traffic traffic, const std::function<std::vector<PipelineGroups>()>& members,
                           const Routing& routing)
    : graph_(&graph), traffic_(traffic), ranks_(ranks), rate_{std::numeric_limits<double>::infinity()} {
  if (ranks_ == 1) return;
  wire_ = graph.wire(name, [&](Route& route) {
    const std::vector<PipelineGroups> all = members();
    const auto spans = [&](const PipelineGroups& member) { return spans_domains(fabric, member.groups); };
    if (traffic != Traffic::dp && std::ranges::none_of(all, spans)) return 0;
    int streams = 0;
    for (const PipelineGroups& member : all) {
      const auto join = [&] { streams = add_groups(route, fabric, member.groups, traffic, routing); };
      if (member.pipeline >= 0) {
        graph.add_member(route, member.pipeline, join);
      } else {
        join();
        route.merge();
      }
    }
    return streams;
  });
  if (traffic != Traffic::dp) return;
  for (const auto& [_, use] : graph.routes[wire_.route].links)
    rate_ = std::min(rate_, use.bandwidth / use.streams);
}

TaskId Communicator::add(Collective collective, Bytes tensor, std::initializer_list<TaskId> after,
                         double count) const {
  if (ranks_ == 1 || tensor == Bytes{}) return graph_->add({}, after);
  const Bytes sent = collective == Collective::all_to_all ? tensor : bytes_of(collective, ranks_, tensor);
  const TaskId task = graph_->send(traffic_, wire_.route, sent / wire_.channels, after,
                                   rounds_of(collective, ranks_) * count);
  graph_->tasks[task].tensor = tensor;
  return task;
}

Seconds Communicator::time(Collective collective, Bytes tensor) const {
  if (ranks_ == 1) return {};
  return idle_time(collective, ranks_, tensor, rate_ * wire_.channels, graph_->routes[wire_.route].latency);
}

}  // namespace elsim::inline step
