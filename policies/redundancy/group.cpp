// `group` follows Gemini (Wang et al., SOSP 2023). Nodes form groups, and each snapshots its state to its own
// host and sends it to the others in its group, in the network's idle time.

#include <span>

#include "policies/redundancy/send_options.hpp"
#include "sim/base/lists.hpp"

namespace elsim::policies {
namespace {

/// Reorders a ring so that the nodes from the rack of its last node are spread evenly between the others.
void spread_out(std::span<int> ring, const Fabric& fabric) {
  const int crowded = fabric.rack(ring.back());
  const std::ptrdiff_t own = std::ranges::count(ring, crowded, [&](int node) { return fabric.rack(node); });
  const std::array<std::ptrdiff_t, 2> counts{own, std::ssize(ring) - own};
  std::array<double, 2> seen{0, 0.5};
  std::map<int, double> angles;
  for (const int node : ring) {
    const int side = fabric.rack(node) == crowded ? 0 : 1;
    angles[node] = seen[side]++ / static_cast<double>(counts[side]);
  }
  std::ranges::stable_sort(ring, {}, [&](int node) { return angles[node]; });
}

class GroupCopies final : public policy::Redundancy {
 public:
  explicit GroupCopies(const scenario::Value& options)
      : options_(read_send_options(options, "state")),
        size_(static_cast<int>(options["size"].integer(2, 64))) {
    if (options_.payload == Payload::gradients)
      options["payload"].fail(
          "a group sends snapshots in idle time, and gradients cannot wait for that; use state, or kind "
          "vanilla");
  }

  policy::RedundancyTraits traits() const override { return options_.traits(); }

  ReplicationPlan replicate(const Placement& placement) const override {
    ReplicationPlan replication = replication_for(placement, options_);
    replication.yields = true;
    const std::vector<int> nodes = in_line(placement.fabric());
    const int count = static_cast<int>(nodes.size());
    std::vector<int> positions(count);
    for (int i = 0; i < count; ++i) positions[nodes[i]] = i;
    // Nodes that are left over join the last group, which becomes a ring.
    const int last = std::max(count / size_ - 1, 0) * size_;
    const auto fellow = [&](int node, int step) {
      const int first = std::min(positions[node] / size_ * size_, last);
      return nodes[first + (positions[node] - first + step) % (first == last ? count - last : size_)];
    };
    for (const Worker& worker : placement.workers()) {
      for (int step = 1; step < std::min(size_, count); ++step) {
        Copy& copy = replication.copies.emplace_back(Copy{placement.index(worker), worker.gpus, 1, step});
        for (Place& gpu : copy.holders) gpu.node = fellow(gpu.node, step);
      }
    }
    return replication;
  }

 private:
  /// Returns the nodes in the order that fills the groups. With `across: rack`, each rack's nodes are spread
  /// over the groups, and the nodes that are left over come from the largest rack.
  std::vector<int> in_line(const Fabric& fabric) const {
    std::vector<int> nodes = numbers_below(fabric.nodes());
    const int groups = fabric.nodes() / size_;
    if (options_.across == Across::node || groups == 0) return nodes;
    std::map<int, int> sizes;
    for (const int rack : fabric.racks()) ++sizes[rack];
    std::ranges::stable_sort(
        nodes, {}, [&](int node) { return std::pair(-sizes[fabric.rack(node)], fabric.rack(node)); });
    std::ranges::rotate(nodes, nodes.begin() + fabric.nodes() % size_);
    std::vector<int> line = nodes;
    for (int i = 0; i < groups * size_; ++i) line[i % groups * size_ + i / groups] = nodes[i];
    spread_out(std::span(line).subspan(static_cast<std::size_t>(groups - 1) * size_), fabric);
    return line;
  }

  SendOptions options_;
  int size_;
};

const scenario::Registration group_redundancy(scenario::RedundancyKind{
    "group", 5,
    "As `peers`, and each node keeps snapshots of `state` or `weights` in the hosts of its group, sent in "
    "the network's idle time.",
    [](const scenario::Value& options, const policy::PolicySpec& /*spec*/) {
      return std::make_shared<GroupCopies>(options);
    },
    send_keys({{"size", scenario::Format::count, "2",
                "The nodes in a `group`. Nodes that are left over join the last group."}})});

}  // namespace

}  // namespace elsim::policies
