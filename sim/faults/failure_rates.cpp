#include "sim/faults/failure_rates.hpp"

#include "sim/faults/fault_spec.hpp"

namespace elsim::faults {
namespace {

/// Returns the probability that a burst of `size` failures among `all` nodes hits at least one of `nodes`
/// given nodes.
double chance_of_hit(int size, int nodes, int all) {
  double missed = 1;
  for (int victim = 0; victim < size && missed > 0; ++victim)
    missed *= std::max(1 - static_cast<double>(nodes) / (all - victim), 0.0);
  return 1 - missed;
}

}  // namespace

std::optional<FailureRates> failure_rates(const FaultSpec& spec, const Cluster& cluster,
                                          Seconds link_timeout) {
  // `interruptions`, `losses` and `crashes` are rates per node and second.
  double interruptions = 0;
  double losses = 0;
  double crashes = 0;
  Seconds repairs;
  for (const Fault& fault : spec.faults) {
    if (fault.slows()) continue;
    const double factor =
        (fault.is_nodes_own() ? spec.lemons.mean_factor() : 1) *
        (fault.kind == Fault::Kind::flap ? fault.duration.chance_of_reaching(link_timeout) : 1);
    interruptions += factor * fault.clocks(cluster) / fault.mean_gap(cluster).value / cluster.all_nodes();
    if (!fault.takes_down()) {
      crashes += factor / fault.node_mtbf.value;
      continue;
    }
    losses += factor / fault.node_mtbf.value;
    repairs += fault.duration.mean * factor / fault.node_mtbf.value;
  }
  if (const std::optional<FailureRates> rates = spec.trace ? spec.trace->rates : std::nullopt) {
    interruptions += 1 / rates->node_mtbf.value;
    losses += 1 / rates->node_mtbf.value;
    repairs += rates->mean_repair / rates->node_mtbf.value;
  }
  if (interruptions == 0) return std::nullopt;
  return FailureRates{Seconds{1 / interruptions}, losses > 0 ? repairs / losses : Seconds{},
                      crashes / interruptions};
}

std::optional<FailureRates> failure_rates(const FailureTrace& trace, int nodes) {
  const std::vector<Time> times = trace.failure_times();
  if (times.empty()) return std::nullopt;
  const int watched = std::min(nodes, trace.nodes);
  double interruptions = 0;
  for (const Burst& burst : bursts_of(times))
    interruptions += chance_of_hit(burst.size, watched, trace.nodes);
  Seconds down;
  for (const Outage& outage : trace.outages) {
    if (outage.is_failure()) down += to_seconds(std::min(outage.end, trace.span) - outage.start);
  }
  const Seconds up = std::max(trace.node_time_up(), to_seconds(Time{1})) * watched / trace.nodes;
  return FailureRates{up / interruptions, down / static_cast<double>(times.size())};
}

}  // namespace elsim::faults
