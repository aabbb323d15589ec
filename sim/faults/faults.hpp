#pragma once

// Random faults, which are drawn from the rates that a scenario states.

#include <cstdint>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/cluster/cluster.hpp"
#include "sim/faults/random_stream.hpp"

namespace elsim::faults {

/// The distribution of the length of a repair or a slowdown.
struct Duration {
  enum class Distribution : std::uint8_t { fixed, exponential, lognormal };

  Distribution distribution = Distribution::fixed;
  Seconds mean;
  Seconds median;  // Only the log-normal distribution uses the median.

  Time draw(RandomStream& stream) const;
  /// Returns the probability that a draw is at least that long.
  double chance_of_reaching(Seconds time) const;
};

/// A share of the nodes, whose own faults come `factor` times as often as those of the others.
struct Lemons {
  double share = 0;
  double factor = 1;

  double mean_factor() const { return 1 + share * (factor - 1); }
  /// Returns whether each node is a lemon. Their number is rounded up or down at random, to keep its mean.
  std::vector<bool> draw(int nodes, RandomStream stream) const;
};

/// One kind of random fault, with its rate and its effect.
struct Fault {
  /// The numeric value of a kind selects its random stream. Add new kinds at the end, so that existing seeds
  /// keep their results.
  enum class Kind : std::uint8_t {
    node,
    rack,
    burst,
    software,
    preemption,
    slow_node,
    slow_link,
    hang,
    flap,
    corruption
  };

  Kind kind = Kind::node;
  Seconds node_mtbf;  // Mean time that one node runs before this fault hits it.
  double weibull_shape = 1;
  Duration duration;

  Time notice{};
  std::vector<int> sizes;  // Possible numbers of nodes in a burst; all entries are equally likely.
  double speed = 1;        // Speed of the slow GPUs or links, as a fraction of full speed.
  Duration unnoticed;      // Time for which a corruption goes unnoticed.

  /// Whether the fault always takes its victims down. A flap does so only if it outlasts the link's timeout.
  bool takes_down() const {
    return kind != Kind::software && kind != Kind::hang && kind != Kind::flap && !slows();
  }
  /// Whether the node's own hardware or software causes the fault, so that lemons have more of it.
  bool is_nodes_own() const { return kind == Kind::node || kind == Kind::software || kind >= Kind::hang; }
  bool slows() const { return kind == Kind::slow_node || kind == Kind::slow_link; }

  /// Returns the number of clocks, which are the independent random processes that produce this fault. There
  /// is one per node, one per rack for rack failures, and one for the whole cluster for bursts.
  int clocks(const Cluster& cluster) const;
  /// Returns the mean time between two faults on one clock, excluding the fault's duration.
  Seconds mean_gap(const Cluster& cluster) const;
  /// Draws the time until a clock's first fault. The nodes are not new when the job starts, so the start
  /// falls at a random point between two faults.
  Time draw_first_gap(const Cluster& cluster, RandomStream& stream) const;
  Time draw_gap(const Cluster& cluster, RandomStream& stream) const;
  /// Returns the nodes that a fault on this clock hits. Only a burst picks them at random.
  std::vector<int> draw_victims(const Cluster& cluster, int clock, RandomStream& stream) const;
};

/// Returns the nodes of a rack, including spares. The last rack may have fewer nodes than the others.
std::vector<int> nodes_in_rack(const Cluster& cluster, int rack);

}  // namespace elsim::faults
