#include "sim/step/link_map.hpp"

#include <bit>

#include "sim/engine/bottlenecks.hpp"

namespace elsim::inline step {
namespace {

Colour colour_of(Bandwidth bandwidth) { return mix(std::bit_cast<Colour>(bandwidth.value), 0); }

Colour colour_of(const LinkMap::Special& special) { return colour_of(special.bandwidth) + special.colour; }

int count_distinct(const std::vector<Colour>& colours) {
  LinkNumbers numbers;
  for (const Colour colour : colours) numbers.of_colour(colour);
  return numbers.size();
}

}  // namespace

LinkMap::LinkMap(const Wiring& wiring, Folding folding) : wires_(wiring.wires), folding_(std::move(folding)) {
  std::vector<int> members(wiring.routes.size());
  for (const Wiring::Member& member : wiring.members) ++members[member.route];
  for (const auto& [route, pipeline, first, end, latency] : wiring.members)
    items_.push_back({route, pipeline, wiring.routes[route].streams / members[route], latency, first, end});
  std::size_t uses = 0;
  for (int route = 0; const Route& whole : wiring.routes) {
    if (members[route] == 0)
      items_.push_back({route, -1, whole.streams, whole.latency, 0, whole.links.size()});
    uses += whole.links.size();
    ++route;
  }

  std::vector<std::pair<Colour, Bandwidth>> links;  // A link's colour hashes its bandwidth and its users.
  std::vector<std::pair<int, int>> all;             // Pairs of a link and a number of streams.
  all.reserve(uses);
  numbers_->reserve(uses / 4);
  for (Colour colour = 0; Item & item : items_) {
    const std::span own =
        std::span(wiring.routes[item.route].links).subspan(item.first, item.end - item.first);
    item.first = all.size();
    colour = mix(colour, 0);
    for (const auto& [link, use] : own) {
      const int number = (*numbers_)(link);
      if (number == std::ssize(links)) links.emplace_back(colour_of(use.bandwidth), use.bandwidth);
      links[number].first += colour * use.streams;
      all.emplace_back(number, use.streams);
    }
    item.end = all.size();
  }

  LinkNumbers groups;
  std::vector<bool> leads;
  for (const auto& [colour, bandwidth] : links) {
    const int group = group_of_link_.emplace_back(groups.of_colour(colour));
    if (group == std::ssize(groups_)) groups_.push_back({bandwidth});
    leads.push_back(groups_[group].links++ == 0);
  }
  std::vector<std::size_t> last_uses(groups_.size(), -1);
  for (Item& item : items_) {
    const std::span own = std::span(all).subspan(item.first, item.end - item.first);
    item.first = uses_.size();
    for (const auto& [link, streams] : own) {
      if (!leads[link]) continue;
      Use& use = use_of(group_of_link_[link], item.first, last_uses);
      use.own = use.streams += streams;
    }
    item.end = uses_.size();
  }
}

LinkMap::Use& LinkMap::use_of(int group, std::size_t first, std::vector<std::size_t>& last_uses) {
  std::size_t& last = last_uses[group];
  if (last >= first && last < uses_.size()) return uses_[last];
  last = uses_.size();
  return uses_.emplace_back(Use{group});
}

/// Returns the colours of the link groups before the items are mixed in.
std::vector<Colour> LinkMap::plain_colours() const {
  std::vector<Colour> plain;
  plain.reserve(groups_.size());
  for (const Group& group : groups_)
    plain.push_back(mix(colour_of(group.bandwidth), group.links / group.merged));
  return plain;
}

LinkMap LinkMap::merged(const Folding& folding) const {
  LinkMap small;
  std::tie(small.wires_, small.folding_, small.merged_, small.numbers_) =
      std::tie(wires_, folding_, folding, numbers_);
  const auto class_of = [&](const Item& item) { return item.pipeline < 0 ? -1 : folding[item.pipeline]; };
  std::vector<Colour> colours;
  std::vector<std::vector<const Item*>> alike;
  LinkNumbers numbers;
  for (const Item& item : items_) {
    const int number = numbers.of_colour(colours.emplace_back(mix(item.route, class_of(item))));
    (number < std::ssize(alike) ? alike[number] : alike.emplace_back()).push_back(&item);
  }

  std::vector<Colour> users = plain_colours();
  spread(colours, users);
  LinkNumbers kinds;
  std::vector<int> kind_of;
  std::vector<bool> leads;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const int kind = kind_of.emplace_back(kinds.of_colour(users[group]));
    if (kind == std::ssize(small.groups_)) small.groups_.push_back({groups_[group].bandwidth, 0, 0});
    small.groups_[kind].links += groups_[group].links;
    leads.push_back(small.groups_[kind].merged++ == 0);
  }
  small.group_of_link_ = group_of_link_;
  for (int& group : small.group_of_link_) group = kind_of[group];

  std::vector<std::size_t> last_uses(small.groups_.size(), -1);
  for (const std::vector<const Item*>& members : alike) {
    const Item& first = *members.front();
    Item item{first.route, class_of(first), 0, first.latency, small.uses_.size()};
    for (const Item* member : members) {
      item.streams += member->streams;
      for (const Use& each : uses_of(*member)) {
        Use& use = small.use_of(kind_of[each.group], item.first, last_uses);
        if (leads[each.group]) use.streams += each.streams;
        if (member == &first) use.own += each.streams;
      }
    }
    item.end = small.uses_.size();
    small.items_.push_back(item);
  }
  return small;
}

bool LinkMap::resolves(const Folding& folding, const Overlay& overlay) const {
  for (std::size_t pipeline = 0; pipeline < merged_.size(); ++pipeline) {
    if (folding[pipeline] != folding[merged_[pipeline]]) return false;
  }
  return std::ranges::all_of(overlay.specials, [&](const Special& special) {
    return special.group < 0 || groups_[special.group].merged == 1 ||
           special.links == groups_[special.group].links;
  });
}

LinkMap::Overlay LinkMap::overlay(std::span<const Route* const> routes, const Route& slowed,
                                  const Overlay& base) const {
  Overlay all{base.routes, base.specials};
  std::vector<Special> each;  // One entry for each link.
  const auto special = [&](LinkId link, Bandwidth bandwidth) -> Special& {
    if (const int number = all.numbers(link); number < std::ssize(each)) return each[number];
    if (const int number = base.numbers.find(link); number >= 0) {
      Special& like = all.specials[base.special_of_link[number]];
      --like.links;
      return each.emplace_back(Special{like.group, bandwidth, like.colour, like.others});
    }
    const int known = numbers_->find(link);
    return each.emplace_back(Special{known < 0 ? -1 : group_of_link_[known], bandwidth});
  };
  for (const auto& [link, use] : slowed.links) special(link, use.bandwidth);
  for (const Route* route : routes) {
    const int number = static_cast<int>(all.routes.size());
    all.routes.push_back({{}, route->streams, route->latency, route->yields});
    for (const auto& [link, use] : route->links) {
      Special& entry = special(link, use.bandwidth);
      entry.colour += mix(number, 1) * use.streams;
      entry.others.emplace_back(number, use.streams);
    }
  }
  std::erase_if(all.specials, [](const Special& like) { return like.links == 0; });
  const int first = static_cast<int>(all.specials.size());
  LinkNumbers alike;
  all.special_of_link.reserve(each.size());
  for (Special& link : each) {
    const int number =
        all.special_of_link.emplace_back(first + alike.of_colour(mix(link.group, colour_of(link))));
    if (number < std::ssize(all.specials)) {
      ++all.specials[number].links;
    } else {
      all.specials.push_back(std::move(link));
    }
  }
  return all;
}

/// Mixes into each link group's colour the colours of the items that use the group.
void LinkMap::spread(const std::vector<Colour>& items, std::vector<Colour>& groups) const {
  for (std::size_t i = 0; i < items_.size(); ++i) {
    for (const Use& use : uses_of(items_[i])) groups[use.group] += items[i] * use.streams;
  }
  for (Colour& group : groups) group = mix(group, 0);
}

/// Runs colour refinement between the pipelines and the link groups until no class splits any further.
Folding LinkMap::same_traffic(const Folding& folding, const Overlay& overlay) const {
  std::vector<Colour> pipelines(folding.begin(), folding.end());
  std::vector<Colour> plain = plain_colours();
  for (const Special& special : overlay.specials) {
    if (special.group >= 0)
      plain[special.group] += mix(colour_of(special), 0) * (special.links / groups_[special.group].merged);
  }
  std::vector<Colour> items(items_.size());
  for (int before = 0, now = count_distinct(pipelines); now > before && now < std::ssize(pipelines);
       before = std::exchange(now, count_distinct(pipelines))) {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      items[i] = mix(mix(item.route, std::bit_cast<Colour>(item.latency.value)),
                     item.pipeline < 0 ? 0 : pipelines[item.pipeline]);
    }
    std::vector<Colour> groups = plain;
    spread(items, groups);
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (items_[i].pipeline < 0) continue;
      Colour met = 0;
      for (const Use& use : uses_of(items_[i])) met += groups[use.group] * use.own;
      pipelines[items_[i].pipeline] += mix(items[i], met);
    }
    for (std::size_t pipeline = 0; pipeline < merged_.size(); ++pipeline)
      pipelines[pipeline] = pipelines[merged_[pipeline]];
  }
  return classes_of(pipelines);
}

/// Creates the named routes for a finer folding, still without links. A route of the graph keeps its number
/// for the class that contains its original first pipeline, and each class that was split off gets a new
/// route. Returns the new routes' numbers, keyed by the original route and the new class's first pipeline.
std::map<std::pair<int, int>, int> LinkMap::name_routes(const Folding& folding, Wiring& wiring) const {
  wiring.wires = wires_;
  for (const auto& [_, wire] : wires_)
    wiring.routes.resize(std::max<std::size_t>(wiring.routes.size(), wire.route + 1));
  std::map<std::pair<int, int>, int> split_off;
  for (int pipeline = 0; pipeline < std::ssize(folding); ++pipeline) {
    if (folding[pipeline] != pipeline || folding_[pipeline] == pipeline) continue;
    for (auto [key, wire] : wires_) {
      RouteName name = key;
      if (std::exchange(name.pipeline, pipeline) != folding_[pipeline]) continue;
      if (const int route = wire.route; route >= 0)
        wire.route = split_off[{route, pipeline}] = wiring.add({});
      wiring.wires[name] = wire;
    }
  }
  return split_off;
}

/// Creates the routes for a finer folding with their streams and latencies, and returns each item's route.
std::vector<int> LinkMap::routes_of_items(const Folding& folding, Wiring& wiring) const {
  const std::map<std::pair<int, int>, int> split_off = name_routes(folding, wiring);
  std::vector<int> routes;
  for (const Item& item : items_) {
    const bool moved = item.pipeline >= 0 && folding[item.pipeline] != folding_[item.pipeline];
    Route& route = wiring.routes[routes.emplace_back(
        moved ? split_off.at({item.route, folding[item.pipeline]}) : item.route)];
    route.streams += item.streams;
    route.latency = std::max(route.latency, item.latency);
  }
  return routes;
}

Wiring LinkMap::wiring(const Folding& folding, const Overlay& overlay) const {
  Wiring result;
  const std::vector<int> routes = routes_of_items(folding, result);
  std::vector<Colour> items(routes.size());
  std::ranges::transform(routes, items.begin(), [](int route) { return mix(route, 0); });
  const int own = static_cast<int>(result.routes.size());
  for (const Route& other : overlay.routes) result.add(other);

  // Only one link is kept from each set of links with the same users and bandwidth.
  std::vector<Colour> users(groups_.size());
  spread(items, users);
  LinkNumbers numbers;
  // For each group, `kept` has the number and the bandwidth of the links that represent it.
  std::vector<std::vector<std::pair<int, Bandwidth>>> kept(groups_.size());
  std::vector<int> taken(groups_.size());
  const auto keep = [&](int group, Colour colour, Bandwidth bandwidth) {
    const int next = numbers.size();
    if (numbers.of_colour(mix(group < 0 ? 0 : users[group], colour)) < next) return false;
    if (group >= 0) kept[group].emplace_back(next, bandwidth);
    return true;
  };
  for (const Special& special : overlay.specials) {
    if (special.group >= 0) taken[special.group] += special.links;
    if (!keep(special.group, colour_of(special), special.bandwidth)) continue;
    for (const auto& [route, streams] : special.others)
      result.routes[own + route].cross(numbers.size() - 1, {special.bandwidth, streams});
  }
  for (int group = 0; group < std::ssize(groups_); ++group) {
    if (taken[group] < groups_[group].links)
      keep(group, colour_of(groups_[group].bandwidth), groups_[group].bandwidth);
  }
  for (std::size_t i = 0; i < items_.size(); ++i) {
    for (const Use& use : uses_of(items_[i])) {
      for (const auto& [link, bandwidth] : kept[use.group])
        result.routes[routes[i]].cross(link, {bandwidth, use.streams});
    }
  }
  engine::keep_bottlenecks(result.routes);
  result.has_only_bottlenecks = true;
  return result;
}

}  // namespace elsim::inline step
