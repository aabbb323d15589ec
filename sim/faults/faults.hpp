#pragma once

// Faults that are drawn from rates.

#include <cstdint>
#include <vector>

#include "sim/cluster/cluster.hpp"
#include "sim/faults/stream.hpp"
#include "sim/step/time.hpp"

namespace elsim::faults {

/// How long a repair or a slow spell takes.
struct Duration {
  enum class Distribution : std::uint8_t { fixed, exponential, lognormal };

  Distribution distribution = Distribution::fixed;
  Seconds mean;
  Seconds median;  // of a log-normal one

  Time draw(Stream& stream) const;
};

/// One kind of fault, and how often it comes.
struct Fault {
  /// Each number picks a random stream, so a new kind goes last.
  enum class Kind : std::uint8_t { node, rack, burst, software, preemption, slow_node, slow_link };

  Kind kind = Kind::node;
  Seconds node_mtbf;  // the mean time that a node goes without being hit by it
  double weibull_shape = 1;
  Duration duration;
  Time notice{};
  std::vector<int> sizes;  // of a burst, each as likely as the others
  double speed = 1;        // of what is slow

  bool takes_down() const { return kind != Kind::software && !slows(); }
  bool slows() const { return kind == Kind::slow_node || kind == Kind::slow_link; }

  /// How many things have this fault on a clock of their own: nodes, racks, or for bursts the one cluster.
  int clocks(const Cluster& cluster) const;
  /// The mean time between two faults on one clock, without the fault's duration.
  Seconds mean_gap(const Cluster& cluster) const;
  /// The time to a clock's first fault. Nodes are of all ages when the job starts.
  Time draw_first_gap(const Cluster& cluster, Stream& stream) const;
  Time draw_gap(const Cluster& cluster, Stream& stream) const;
  /// The nodes that a fault on that clock hits.
  std::vector<int> draw_victims(const Cluster& cluster, int clock, Stream& stream) const;
};

/// Spares included. The last rack may be short.
std::vector<int> nodes_in_rack(const Cluster& cluster, int rack);

}  // namespace elsim::faults
