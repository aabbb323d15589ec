#include "sim/step/graph_cache.hpp"

namespace elsim::inline step {

/// Returns a new, empty entry. A graph is most of a simulator's memory, so the others are freed if they are
/// large.
GraphCache::Entry& GraphCache::entry_for(const Key& key) {
  constexpr std::size_t most_tasks = 60'000;
  std::size_t tasks = 0;
  for (const auto& [_, entry] : entries_) tasks += entry.step.graph.tasks.size();
  if (tasks > most_tasks) clear();
  return entries_[key];
}

const StepGraph& GraphCache::on(const StepNetwork& network, const StepStart& start, const SlowNodes& slow,
                                bool shares_passes) {
  const Key key(network.folding(), start, slow, shares_passes);
  const auto known = entries_.find(key);
  if (known == entries_.end()) {
    Entry& entry = entry_for(key);
    entry = {network.build(start, shares_passes), &network};
    return entry.step;
  }
  auto& [step, wired_for] = known->second;
  if (std::exchange(wired_for, &network) != &network) static_cast<Wiring&>(step.graph) = network.wiring();
  return step;
}

}  // namespace elsim::inline step
