#include "sim/engine/bottlenecks.hpp"

#include <numeric>

#include "sim/base/colour.hpp"

namespace elsim::engine {
namespace {

using User = std::pair<int, int>;  // A route's index, and its number of streams on a link.

/// The routes that cross each link. A link's routes are the entries [first, end) of `users`.
struct LinkUsers {
  explicit LinkUsers(std::span<const Route> routes) {
    LinkNumbers numbers;
    std::vector<int> number_of_use;
    for (const Route& route : routes) {
      for (const auto& [link, use] : route.links) {
        number_of_use.push_back(numbers(link));
        if (numbers.size() > std::ssize(links)) links.push_back({use.bandwidth});
        ++links[number_of_use.back()].end;
      }
    }
    int uses = 0;
    for (Link& link : links) {
      link.first = uses;
      uses += std::exchange(link.end, link.first);
    }
    users.resize(uses);
    auto number = number_of_use.begin();
    for (int route = 0; route < std::ssize(routes); ++route) {
      for (const auto& [_, use] : routes[route].links) {
        Link& link = links[*number++];
        if (link.end == link.first || users[link.end - 1].first != route) users[link.end++] = {route, 0};
        users[link.end - 1].second += use.streams;
      }
    }
  }

  struct Link {
    Bandwidth bandwidth;
    int first = 0;
    int end = 0;
  };
  std::vector<Link> links;
  std::vector<User> users;
};

}  // namespace

void Bottlenecks::add(const Route& route) {
  for (const auto& [link, use] : route.links) {
    if (link >= std::ssize(links)) links.resize(link + 1, Bandwidth{1});
    links[link] = use.bandwidth;
    crossings.push_back({static_cast<int>(link), use.streams});
  }
  first_crossing.push_back(crossings.size());
  yields.push_back(route.yields);
}

Bottlenecks find_bottlenecks(std::span<const Route> routes) {
  LinkUsers all(routes);
  Bottlenecks result{.first_crossing = std::vector<std::size_t>(routes.size() + 1)};
  LinkNumbers numbers;
  std::vector<std::span<const User>> kept;
  for (const LinkUsers::Link& link : all.links) {
    const std::span users = std::span(all.users).subspan(link.first, link.end - link.first);
    int common = 0;
    for (const User& user : users) common = std::gcd(common, user.second);
    Colour colour = 0;
    for (auto& [route, shares] : users) colour = mix(mix(colour, route), shares /= common);
    const int number = numbers.of_colour(colour);
    if (number == std::ssize(kept)) {
      kept.emplace_back(users);
      result.links.push_back(link.bandwidth / common);
      for (const User& user : users) ++result.first_crossing[user.first];
    }
    result.links[number] = std::min(result.links[number], link.bandwidth / common);
  }

  std::partial_sum(result.first_crossing.begin(), result.first_crossing.end(), result.first_crossing.begin());
  result.crossings.resize(result.first_crossing.back());
  for (int link = static_cast<int>(kept.size()); link-- > 0;) {
    for (const auto& [route, shares] : kept[link])
      result.crossings[--result.first_crossing[route]] = {link, shares};
  }
  for (const Route& route : routes) result.yields.push_back(route.yields);
  return result;
}

void keep_bottlenecks(std::span<Route> routes) {
  const Bottlenecks found = find_bottlenecks(routes);
  for (int number = 0; Route & route : routes) {
    const std::span crossings = found.crossings_of(number++);
    route.links = decltype(Route::links)();
    route.links.reserve(crossings.size());
    for (const auto [link, shares] : crossings) route.cross(link, {found.links[link], shares});
  }
}

}  // namespace elsim::engine
