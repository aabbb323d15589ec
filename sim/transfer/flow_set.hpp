#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/cluster/route.hpp"
#include "sim/step/step_simulator.hpp"

namespace elsim::transfer {

/// Flows that all start at once on an otherwise idle cluster.
class FlowSet {
 public:
  /// Each stream of the route carries `bytes`.
  void add(const Route& route, Bytes bytes);

  /// When the last one ends. Unless `exact`, the engine is given only what can decide that: links that can
  /// fill, groups of flows that can be the last, and one flow for each class that must go alike.
  Seconds time(Fidelity fidelity) &&;

 private:
  using Colour = std::uint64_t;
  struct Crossing {
    int link = 0;
    int streams = 0;
  };
  struct Flow {
    Bytes bytes;
    Seconds latency;
    int first = 0;  // of its crossings
    int count = 0;
    Colour colour = 0;
  };
  struct Link {
    Bandwidth bandwidth;
    Colour colour = 0;
  };
  /// Flows that are tied to each other by the links that they share, and to no others.
  struct Component {
    std::vector<int> flows;
    Seconds at_most;
  };

  std::span<Crossing> crossings_of(const Flow& flow) {
    return std::span(crossings_).subspan(flow.first, flow.count);
  }
  void drop_roomy_links();
  std::vector<Component> components();
  void recolour(const std::vector<int>& flows);
  Colour colour(const std::vector<int>& flows);
  Seconds simulate(const std::vector<int>& flows);

  LinkNumbers numbers_;
  std::vector<Link> links_;
  std::vector<Crossing> crossings_;
  std::vector<Flow> flows_;
};

}  // namespace elsim::transfer
