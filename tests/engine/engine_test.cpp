#include "sim/engine/engine.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>

#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Route over(std::initializer_list<std::pair<LinkId, double>> links) {
  Route route{.streams = 1};
  for (const auto& [link, bandwidth] : links) route.cross(link, {{bandwidth}, 1});
  return route;
}

struct Flow {
  int route = 0;
  double bytes = 0;
  double start = 0;
  double cancel = infinity;
};

/// The time at which a flow ended, and the bytes that it had left if it was cancelled.
struct End {
  double at = -1;
  double left = 0;
};

/// Computes max-min fair rates by progressive filling. This reference uses neither SimGrid nor merged links.
std::map<int, double> fair_rates(const std::vector<Route>& routes, const std::map<int, int>& route_of) {
  std::map<int, double> rates;
  while (rates.size() < route_of.size()) {
    std::map<LinkId, double> spare;
    std::map<LinkId, int> hungry;
    for (const auto& [flow, route] : route_of) {
      for (const auto& [link, use] : routes[route].links) {
        spare.try_emplace(link, use.bandwidth.value);
        if (rates.contains(flow)) {
          spare[link] -= rates[flow] * use.streams;
        } else {
          hungry[link] += use.streams;
        }
      }
    }
    const auto share = [&](const auto& entry) { return spare[entry.first] / entry.second; };
    const auto tightest = *std::ranges::min_element(hungry, {}, share);
    for (const auto& [flow, route] : route_of) {
      if (std::ranges::count(routes[route].links | std::views::keys, tightest.first) > 0)
        rates.try_emplace(flow, share(tightest));
    }
  }
  return rates;
}

std::vector<End> by_hand(const std::vector<Route>& routes, std::vector<Flow> flows) {
  std::vector<End> ends(flows.size());
  for (double now = 0;;) {
    std::map<int, int> running;
    double next = infinity;
    for (int i = 0; i < std::ssize(flows); ++i) {
      if (ends[i].at >= 0) continue;
      if (flows[i].start <= now) running[i] = flows[i].route;
      next = std::min(next, flows[i].start > now ? flows[i].start : flows[i].cancel);
    }
    const std::map<int, double> rates = fair_rates(routes, running);
    for (const auto& [i, rate] : rates) next = std::min(next, now + flows[i].bytes / rate);
    if (next == infinity) return ends;
    for (const auto& [i, rate] : rates) {
      flows[i].bytes -= rate * (next - now);
      if (flows[i].bytes < 1e-3 || flows[i].cancel <= next) ends[i] = {next, flows[i].bytes};
    }
    now = next;
  }
}

std::vector<End> by_engine(const std::vector<Route>& routes, const std::vector<Flow>& flows,
                           Fidelity fidelity = Fidelity::jump) {
  const int count = static_cast<int>(flows.size());
  engine::Engine engine(engine::find_bottlenecks(routes), fidelity);
  for (int i = 0; i < count; ++i) {
    engine.send(i, flows[i].route, {flows[i].bytes}, {flows[i].start});
    if (flows[i].cancel < infinity) engine.wait(count + i, {flows[i].cancel});
  }
  std::vector<End> ends(count);
  while (const std::optional<int> tag = engine.next()) {
    End& end = ends[*tag % count];
    if (end.at < 0) end = {engine.now().value, *tag < count ? 0 : engine.cancel(*tag - count).value};
  }
  return ends;
}

/// Returns random routes and flows. The flows start in lockstep and share a few links, as training traffic
/// does.
std::pair<std::vector<Route>, std::vector<Flow>> random_traffic(int seed) {
  Dice dice(seed);
  std::vector<double> bandwidths(10);
  for (double& bandwidth : bandwidths) bandwidth = dice.among({5e9, 12.5e9, 50e9, 50e9, 450e9});
  std::vector<Route> routes(dice.between(2, 8));
  for (Route& route : routes) {
    for (int hop = dice.between(1, 4); hop > 0; --hop) {
      const int link = hop == 1 ? dice.between(0, 1) : dice.between(2, 9);
      route.cross(link, {{bandwidths[link]}, dice.among({1, 1, 2, 8})});
    }
  }
  std::vector<Flow> flows(30);
  for (Flow& flow : flows) {
    flow = {dice.between(0, static_cast<int>(routes.size()) - 1), dice.between(1, 8) * 1e8,
            dice.between(0, 6) * 0.1};
    if (dice.one_in(5)) flow.cancel = flow.start + dice.between(1, 50) * 0.001237;
  }
  return {routes, flows};
}

/// Returns flows that all start at once between random pairs of many nodes, as in a move to another layout.
std::pair<std::vector<Route>, std::vector<Flow>> random_move(int seed) {
  Dice dice(seed);
  std::vector<Route> routes;
  std::vector<Flow> flows;
  for (int flow = 0; flow < 140; ++flow) {
    routes.push_back(over({{dice.between(0, 29), 50e9}, {dice.between(30, 59), 40e9}}));
    flows.push_back({flow, dice.between(1, 40) * 1e8});
  }
  return {routes, flows};
}

}  // namespace

TEST_CASE("A flow takes its latency plus its bytes over the bandwidth", "[engine]") {
  const std::vector routes{over({{0, 50e9}})};
  CHECK(by_engine(routes, {{0, 1e6, 5e-6}})[0].at == Approx(25e-6).epsilon(1e-12));
}

TEST_CASE("Two flows that start together on one link are still limited by their other links", "[engine]") {
  const std::vector routes{over({{0, 50e9}}), over({{0, 50e9}, {1, 5e9}})};
  const std::vector<End> ends = by_engine(routes, {{0, 1e9, 1e-6}, {1, 1e9, 1e-6}});
  CHECK(ends[0].at == exactly(1e-6 + 1.0 / 45));
  CHECK(ends[1].at == exactly(1e-6 + 0.2));
}

TEST_CASE("A flow of no bytes ends after its latency", "[engine]") {
  CHECK(by_engine({over({{0, 1e9}})}, {{0, 0, 0.5}})[0].at == 0.5);
}

TEST_CASE("Timers that are due together fire in the order they were set", "[engine]") {
  engine::Engine engine({});
  for (int tag = 0; tag < 100; ++tag) engine.wait(tag, {1});
  for (int tag = 0; tag < 100; ++tag) REQUIRE(engine.next() == tag);
  CHECK_FALSE(engine.next());
}

TEST_CASE("Random flows and cancellations match an independent max-min calculation", "[engine]") {
  const Fidelity fidelity = GENERATE(Fidelity::jump, Fidelity::exact);
  for (int seed = 0; seed < 300; ++seed) {
    const auto [routes, flows] = seed < 5 ? random_move(seed) : random_traffic(seed);
    const std::vector<End> expected = by_hand(routes, flows);
    const std::vector<End> actual = by_engine(routes, flows, fidelity);
    for (std::size_t i = 0; i < flows.size(); ++i) {
      CAPTURE(seed, i);
      REQUIRE(actual[i].at == Approx(expected[i].at).epsilon(1e-8));
      REQUIRE(actual[i].left == Approx(expected[i].left).margin(1));
    }
  }
}

TEST_CASE("The engine gives bit-identical results whatever it simulated before", "[engine]") {
  const auto [routes, flows] = random_traffic(1);
  const std::vector<End> first = by_engine(routes, flows);
  by_engine({over({{0, 1e3}})}, {{0, 1e12}});  // this flow takes thirty years
  const auto [other_routes, other_flows] = random_traffic(2);
  by_engine(other_routes, other_flows);
  const std::vector<End> again = by_engine(routes, flows);
  for (std::size_t i = 0; i < flows.size(); ++i) CHECK(first[i].at == again[i].at);
}

}  // namespace elsim::test
