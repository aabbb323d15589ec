#include "sim/step/graph_cache.hpp"

#include <ranges>

#include "sim/base/lists.hpp"

namespace elsim::inline step {

std::size_t GraphCache::size() const {
  return sum_of(entries_ | std::views::values, [](const Entry& entry) {
    return entry.step.graph.tasks.size() + entry.step.graph.members.size();
  });
}

/// Returns a new, empty entry. A graph is most of a simulator's memory, so the others are freed if they are
/// large.
GraphCache::Entry& GraphCache::entry_for(const Key& key) {
  constexpr std::size_t largest = 60'000;
  if (size() > largest) clear();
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
  // A new copy frees the room of the old routes, which may have been far longer.
  if (std::exchange(wired_for, &network) != &network)
    static_cast<Wiring&>(step.graph) = Wiring(network.wiring());
  return step;
}

}  // namespace elsim::inline step
