#pragma once

#include <map>

#include "sim/policy/policy.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::policies {

/// Watches for nodes that are too slow or fail too often, under the option `evict`.
class Eviction {
 public:
  static scenario::Key key();
  /// Without the option, no node is ever unwanted.
  explicit Eviction(const scenario::Value& option);

  /// Takes note of the events, and returns the timers after which a slow node has been slow for long enough.
  policy::Actions note(const policy::Events& events, const policy::JobView& job);

  struct Unwanted {
    double worth = 1;  // the share of its throughput that a job keeps if it uses the node
    int node = 0;
    friend auto operator<=>(const Unwanted&, const Unwanted&) = default;
  };
  /// Returns the nodes that are up and that the job would rather not use, worst first.
  std::vector<Unwanted> unwanted(const policy::JobView& job) const;

 private:
  double below_ = 0;
  Seconds after_;
  std::optional<int> most_failures_;
  std::map<int, Time> slow_since_;
  std::map<int, int> failures_;
  int interruptions_ = 0;
  Seconds lost_;  // to those interruptions
  bool is_interrupted_ = false;
};

}  // namespace elsim::policies
