#pragma once

#include <span>
#include <vector>

#include "sim/cluster/route.hpp"
#include "sim/step/step_network.hpp"
#include "sim/step/symmetry.hpp"

namespace elsim::transfer {

/// A set of network flows that all start at the same time on an otherwise idle cluster.
class FlowSet {
 public:
  /// Adds a flow in which each stream of the route carries `bytes`.
  void add(const Route& route, Bytes bytes);

  /// Returns the time that the busiest link needs for its bytes, before which the last flow cannot end.
  Seconds least_time() const;
  /// Returns the time at which the last flow ends. Unless `fidelity` is `exact`, it simulates only what can
  /// affect that time: links that can saturate, components that can finish last, and one representative of
  /// each class of symmetric flows.
  Seconds time(Fidelity fidelity) &&;

 private:
  struct Crossing {
    int link = 0;
    int streams = 0;
  };
  struct Flow {
    Bytes bytes;
    Seconds latency;
    int first = 0;  // Index of the flow's first entry in `crossings_`.
    int count = 0;
    Colour colour = 0;
  };
  struct Link {
    Bandwidth bandwidth;
    Colour colour = 0;
  };
  /// A connected component: flows that are linked to each other through shared links, and share no link with
  /// any other flow.
  struct Component {
    std::vector<int> flows;
    Seconds at_most;
  };

  std::span<Crossing> crossings_of(const Flow& flow) {
    return std::span(crossings_).subspan(flow.first, flow.count);
  }
  std::vector<Bytes> loads() const;
  void drop_roomy_links();
  std::vector<Component> components();
  void recolour(const std::vector<int>& flows);
  void tell_apart(const std::vector<int>& flows);
  Colour colour(const std::vector<int>& flows);
  Seconds simulate(const std::vector<int>& flows, Fidelity fidelity);

  LinkNumbers numbers_;
  std::vector<Link> links_;
  std::vector<Crossing> crossings_;
  std::vector<Flow> flows_;
};

}  // namespace elsim::transfer
