#include "sim/faults/faults.hpp"

#include <numeric>
#include <set>

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/lognormal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/random/weibull_distribution.hpp>

namespace elsim::faults {
namespace {

/// Returns the scale parameter that gives a Weibull distribution a mean of 1.
double weibull_scale(double shape) { return 1 / std::tgamma(1 + 1 / shape); }

/// Converts a gap between faults to at least one nanosecond, so that time always advances.
Time as_gap(Seconds time) { return std::max(to_time(time), Time{1}); }

/// Draws `count` distinct numbers below `all` with Floyd's algorithm, whose cost does not depend on `all`.
std::vector<int> draw_distinct(int count, int all, RandomStream& stream) {
  std::set<int> chosen;
  for (int last = all - count; last < all; ++last) {
    if (!chosen.insert(boost::random::uniform_int_distribution<>(0, last)(stream)).second)
      chosen.insert(last);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace

Time Duration::draw(RandomStream& stream) const {
  if (distribution == Distribution::fixed) return to_time(mean);
  if (distribution == Distribution::exponential)
    return to_time(mean * boost::random::exponential_distribution<>()(stream));
  const double sigma = std::sqrt(2 * std::log(mean / median));
  return to_time(median * boost::random::lognormal_distribution<>(0, sigma)(stream));
}

double Duration::chance_of_reaching(Seconds time) const {
  if (distribution == Distribution::exponential) return std::exp(-(time / mean));
  if (distribution == Distribution::fixed || mean == median) return mean >= time ? 1 : 0;
  return std::erfc(std::log(time / median) / std::sqrt(4 * std::log(mean / median))) / 2;
}

std::vector<bool> Lemons::draw(int nodes, RandomStream stream) const {
  std::vector<bool> lemons(nodes);
  const int count = static_cast<int>(share * nodes + boost::random::uniform_01<>()(stream));
  for (const int node : draw_distinct(std::min(count, nodes), nodes, stream)) lemons[node] = true;
  return lemons;
}

int Fault::clocks(const Cluster& cluster) const {
  if (kind == Kind::burst) return 1;
  return kind == Kind::rack ? (cluster.all_nodes() - 1) / cluster.racks.nodes + 1 : cluster.all_nodes();
}

Seconds Fault::mean_gap(const Cluster& cluster) const {
  if (kind != Kind::burst) return node_mtbf;
  const double mean_size =
      std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
  return node_mtbf * (mean_size / cluster.all_nodes());
}

Time Fault::draw_first_gap(const Cluster& cluster, RandomStream& stream) const {
  if (weibull_shape == 1) return draw_gap(cluster, stream);
  // The job starts at a uniformly random point of a gap, and is more likely to start in a long gap than in a
  // short one. The gap is therefore drawn from the length-biased Weibull distribution.
  const double gap =
      std::pow(boost::random::gamma_distribution<>(1 + 1 / weibull_shape)(stream), 1 / weibull_shape);
  const double share_left = boost::random::uniform_01<>()(stream);
  return as_gap(mean_gap(cluster) * (weibull_scale(weibull_shape) * gap * share_left));
}

Time Fault::draw_gap(const Cluster& cluster, RandomStream& stream) const {
  const double gap = weibull_shape == 1 ? boost::random::exponential_distribution<>()(stream)
                                        : boost::random::weibull_distribution<>(
                                              weibull_shape, weibull_scale(weibull_shape))(stream);
  return as_gap(mean_gap(cluster) * gap);
}

std::vector<int> Fault::draw_victims(const Cluster& cluster, int clock, RandomStream& stream) const {
  if (kind == Kind::rack) return nodes_in_rack(cluster, clock);
  if (kind != Kind::burst) return {clock};
  const int size = sizes[boost::random::uniform_int_distribution<std::size_t>(0, sizes.size() - 1)(stream)];
  return draw_distinct(size, cluster.all_nodes(), stream);
}

std::vector<int> nodes_in_rack(const Cluster& cluster, int rack) {
  const int first = rack * cluster.racks.nodes;
  std::vector<int> nodes(std::min(cluster.racks.nodes, cluster.all_nodes() - first));
  std::iota(nodes.begin(), nodes.end(), first);
  return nodes;
}

}  // namespace elsim::faults
