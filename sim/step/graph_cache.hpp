#pragma once

#include <map>
#include <tuple>

#include "sim/step/step_network.hpp"

namespace elsim::inline step {

/// The task graphs of one placement's recent steps. Background transfers change a step's routes, and its
/// tasks only if they split a class of pipelines, so one graph serves many networks.
class GraphCache {
 public:
  /// All that the tasks depend on: the folding, the start, the slow nodes and `StepSpec::shares_passes`.
  using Key = std::tuple<Folding, StepStart, SlowNodes, bool>;

  /// Enters a graph whose routes belong to no network.
  void add(const Key& key, StepGraph step) { entry_for(key) = {std::move(step)}; }
  /// Returns the graph with the network's routes. The reference is valid until the next call.
  const StepGraph& on(const StepNetwork& network, const StepStart& start, const SlowNodes& slow,
                      bool shares_passes);
  /// A measure of the graphs' memory: the number of their tasks, and of their routes' members.
  std::size_t size() const;
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    StepGraph step;
    const StepNetwork* wired_for = nullptr;
  };

  Entry& entry_for(const Key& key);

  std::map<Key, Entry> entries_;
};

}  // namespace elsim::inline step
