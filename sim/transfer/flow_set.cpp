#include "sim/transfer/flow_set.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <unordered_map>

#include "sim/engine/engine.hpp"

namespace elsim::transfer {
namespace {

constexpr Bandwidth unlimited{std::numeric_limits<double>::infinity()};

int root_of(std::vector<int>& parents, int member) {
  while (parents[member] != member) member = parents[member] = parents[parents[member]];
  return member;
}

}  // namespace

void FlowSet::add(const Route& route, Bytes bytes) {
  flows_.push_back(
      {bytes, route.latency, static_cast<int>(crossings_.size()), static_cast<int>(route.links.size())});
  for (const auto& [link, use] : route.links) {
    const int number = numbers_(link);
    if (number == std::ssize(links_)) links_.push_back({use.bandwidth});
    crossings_.push_back({number, use.streams});
  }
}

std::vector<Bytes> FlowSet::loads() const {
  std::vector<Bytes> loads(links_.size());
  for (const Flow& flow : flows_) {
    for (const auto [link, streams] : std::span(crossings_).subspan(flow.first, flow.count))
      loads[link] += flow.bytes * streams;
  }
  return loads;
}

Seconds FlowSet::least_time() const {
  const std::vector<Bytes> loads = this->loads();
  Seconds longest;
  for (std::size_t link = 0; link < loads.size(); ++link)
    longest = std::max(longest, loads[link] / links_[link].bandwidth);
  return longest;
}

/// Removes the links that have spare bandwidth even when all their flows run at full speed, since such a link
/// never limits a flow.
void FlowSet::drop_roomy_links() {
  std::vector<Bandwidth> wanted(links_.size());
  for (const Flow& flow : flows_) {
    Bandwidth fastest = unlimited;
    for (const auto [link, streams] : crossings_of(flow))
      fastest = std::min(fastest, links_[link].bandwidth / streams);
    for (const auto [link, streams] : crossings_of(flow)) wanted[link] += fastest * streams;
  }
  for (Flow& flow : flows_) {
    const auto roomy = [&](Crossing crossing) {
      return wanted[crossing.link] < links_[crossing.link].bandwidth * (1 - 1e-9);
    };
    flow.count -= static_cast<int>(std::ranges::remove_if(crossings_of(flow), roomy).size());
  }
}

/// Returns the components that could finish last, by decreasing upper bound on their time. There are two such
/// bounds. Every stream gets at least an equal share of its most crowded link. And while it runs, one of its
/// links is full and carries no faster stream, which that link can do only for as long as its bytes last.
std::vector<FlowSet::Component> FlowSet::components() {
  std::vector<int> parents = numbers_below(links_.size());
  std::vector<double> users(links_.size());
  for (const Flow& flow : flows_) {
    for (const auto [link, streams] : crossings_of(flow)) {
      users[link] += streams;
      parents[root_of(parents, link)] = root_of(parents, crossings_[flow.first].link);
    }
  }
  std::vector<Seconds> at_most(links_.size());  // Upper bound on each component's time, by root link.
  Seconds at_least = least_time();              // Lower bound on the time of the whole set.
  const std::vector<Bytes> loads = this->loads();
  for (const Flow& flow : flows_) {
    Bandwidth slowest = unlimited;
    Bandwidth fastest = unlimited;
    Seconds full;
    for (const auto [link, streams] : crossings_of(flow)) {
      slowest = std::min(slowest, links_[link].bandwidth / users[link]);
      fastest = std::min(fastest, links_[link].bandwidth / streams);
      full += std::min(loads[link], flow.bytes * users[link]) / links_[link].bandwidth;
    }
    Seconds& bound = at_most[root_of(parents, crossings_[flow.first].link)];
    bound = std::max(bound, flow.latency + std::min(flow.bytes / slowest, full));
    at_least = std::max(at_least, flow.latency + flow.bytes / fastest);
  }
  std::vector<Component> all;
  std::vector<int> by_root(links_.size(), -1);
  for (int index = 0; index < std::ssize(flows_); ++index) {
    const int root = root_of(parents, crossings_[flows_[index].first].link);
    if (at_most[root] < at_least * (1 - 1e-9)) continue;
    if (by_root[root] < 0) {
      by_root[root] = static_cast<int>(all.size());
      all.push_back({.at_most = at_most[root]});
    }
    all[by_root[root]].flows.push_back(index);
  }
  std::ranges::stable_sort(all, std::greater{}, &Component::at_most);
  return all;
}

/// Does one round of colour refinement: each link gets a colour from the flows that cross it, and then each
/// flow from its links.
void FlowSet::recolour(const std::vector<int>& flows) {
  for (const int flow : flows) {
    for (const auto [link, _] : crossings_of(flows_[flow]))
      links_[link].colour = std::bit_cast<Colour>(links_[link].bandwidth.value);
  }
  for (const int flow : flows) {
    for (const auto [link, streams] : crossings_of(flows_[flow]))
      links_[link].colour += flows_[flow].colour * streams;
  }
  for (const int index : flows) {
    Flow& flow = flows_[index];
    Colour met = 0;
    for (const auto [link, streams] : crossings_of(flow)) met += mix(links_[link].colour, streams);
    flow.colour = mix(flow.colour, met);
  }
}

/// Refines the colours until flows of one colour carry the same bytes over equivalent links. Max-min fair
/// rates are unique, so such flows have equal rates at all times. Returns a colour for the whole component.
Colour FlowSet::colour(const std::vector<int>& flows) {
  for (const int index : flows) {
    Flow& flow = flows_[index];
    flow.colour = mix(std::llround(flow.bytes.value), std::bit_cast<Colour>(flow.latency.value));
  }
  // In a long ring with one irregular hop, each round of refinement tells only one more flow apart from the
  // rest, so refinement gives up after this many.
  constexpr int most_rounds = 24;
  for (int before = 0, round = 0; round < most_rounds; ++round) {
    recolour(flows);
    LinkNumbers colours;
    colours.reserve(flows.size());
    Colour whole = 0;
    for (const int flow : flows) {
      colours.of_colour(flows_[flow].colour);
      whole += flows_[flow].colour;
    }
    if (std::exchange(before, colours.size()) == colours.size()) return whole;
  }
  tell_apart(flows);
  return flows_[flows.front()].colour;
}

/// Gives each of the flows, and each link that they cross, a colour of its own.
void FlowSet::tell_apart(const std::vector<int>& flows) {
  for (const int flow : flows) {
    flows_[flow].colour = flow;
    for (const auto [link, _] : crossings_of(flows_[flow])) links_[link].colour = link;
  }
}

/// Simulates one flow and one link of each colour. On each simulated link, a flow stands for all the streams
/// of its colour that cross that link.
Seconds FlowSet::simulate(const std::vector<int>& flows, Fidelity fidelity) {
  std::unordered_map<Colour, int> kept_links;
  std::unordered_map<Colour, int> numbers;
  std::vector<const Flow*> kept;
  std::vector<Route> routes;
  for (const int index : flows) {
    const Flow& flow = flows_[index];
    const auto [number, added] = numbers.try_emplace(flow.colour, static_cast<int>(kept.size()));
    if (added) {
      kept.push_back(&flow);
      routes.push_back({.streams = 1});
    }
    for (const auto [link, streams] : crossings_of(flow)) {
      if (kept_links.try_emplace(links_[link].colour, link).first->second == link)
        routes[number->second].cross(link, {links_[link].bandwidth, streams});
    }
  }
  engine::Engine engine(engine::find_bottlenecks(routes), fidelity);
  for (int i = 0; i < std::ssize(kept); ++i) engine.send(i, i, kept[i]->bytes, kept[i]->latency);
  while (engine.next()) {
  }
  return engine.now();
}

Seconds FlowSet::time(Fidelity fidelity) && {
  if (fidelity == Fidelity::exact) {
    const std::vector<int> all = numbers_below(flows_.size());
    tell_apart(all);
    return simulate(all, fidelity);
  }
  drop_roomy_links();
  Seconds longest;
  std::set<Colour> seen;
  for (const Component& component : components()) {
    if (component.at_most <= longest * (1 + 1e-12)) break;
    if (seen.insert(colour(component.flows)).second)
      longest = std::max(longest, simulate(component.flows, fidelity));
  }
  return longest;
}

}  // namespace elsim::transfer
