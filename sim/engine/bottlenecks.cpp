#include "sim/engine/bottlenecks.hpp"

#include <map>
#include <numeric>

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

Bottlenecks find_bottlenecks(std::span<const Route> routes) {
  LinkUsers all(routes);
  const auto before = [](std::span<User> a, std::span<User> b) {
    return std::ranges::lexicographical_compare(a, b);
  };
  std::map<std::span<User>, Bandwidth, decltype(before)> narrowest;
  for (const LinkUsers::Link& link : all.links) {
    const std::span users = std::span(all.users).subspan(link.first, link.end - link.first);
    int common = 0;
    for (const User& user : users) common = std::gcd(common, user.second);
    for (User& user : users) user.second /= common;
    Bandwidth& kept = narrowest.try_emplace(users, link.bandwidth / common).first->second;
    kept = std::min(kept, link.bandwidth / common);
  }

  Bottlenecks result;
  result.routes.resize(routes.size());
  for (const Route& route : routes) result.yields.push_back(route.yields);
  for (const auto& [users, bandwidth] : narrowest) {
    for (const auto& [route, shares] : users)
      result.routes[route].insert(result.routes[route].end(), shares, static_cast<int>(result.links.size()));
    result.links.push_back(bandwidth);
  }
  return result;
}

void keep_bottlenecks(std::span<Route> routes) {
  const Bottlenecks found = find_bottlenecks(routes);
  for (std::size_t i = 0; i < routes.size(); ++i) {
    routes[i].links = decltype(Route::links)();
    for (const int link : found.routes[i]) {
      if (routes[i].links.empty() || routes[i].links.back().first != link)
        routes[i].cross(link, {found.links[link], 0});
      ++routes[i].links.back().second.streams;
    }
  }
}

}  // namespace elsim::engine
