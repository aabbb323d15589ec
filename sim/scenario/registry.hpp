#pragma once

// The parts that policies are made of. Each registers itself from its own file in policies/, by defining a
// `Registration` at namespace scope.

#include <algorithm>
#include <functional>
#include <memory>

#include "sim/policy/policy_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// One choice for a part of a policy.
template <class Product>
struct Part {
  std::string word;  // names it in a scenario
  int rank = 100;    // lists and messages show lower ranks first
  std::string meaning;
  /// Reads the part's options. `spec` holds the parts that were read before: redundancy, then checkpoints.
  std::function<Product(const Value& options, const policy::PolicySpec& spec)> make;
  std::vector<Key> options;    // the keys that it takes beside the one that names it
  bool changes_batch = false;  // it may train at less than the global batch
  bool keeps_layout = false;   // it never reshapes the job for a failure
};

/// A value of `redundancy.kind`.
using RedundancyKind = Part<std::shared_ptr<const policy::Redundancy>>;
/// A value of `checkpoint.mode`.
using CheckpointKind = Part<std::shared_ptr<const policy::Checkpointing>>;
/// A value of `on_failure`. Its options are keys of the policy itself.
using Response = Part<policy::PolicyFactory>;

/// A key of a policy that modifies any response. If a scenario gives the key, `wrap` is called with its
/// value.
struct Modifier {
  Key key;
  int rank = 100;  // a lower rank is wrapped first, and so gets events later
  /// Returns the factory that takes the place of `spec.make`. It may change the spec's other parts too.
  std::function<policy::PolicyFactory(const Value& value, policy::PolicySpec& spec)> wrap;
};

template <class Entry>
class Registration {
 public:
  explicit Registration(Entry entry) {
    std::vector<Entry>& list = entries();
    list.insert(std::ranges::upper_bound(list, entry.rank, {}, &Entry::rank), std::move(entry));
  }
  /// Returns all that have registered, by rank.
  static const std::vector<Entry>& all() { return entries(); }

 private:
  static std::vector<Entry>& entries() {
    static std::vector<Entry> list;
    return list;
  }
};

}  // namespace elsim::scenario
