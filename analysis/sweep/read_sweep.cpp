// Reads a sweep from the scenario's `sweep` block and the command line.

#include <algorithm>
#include <charconv>
#include <set>

#include <boost/algorithm/string.hpp>

#include "analysis/sweep/sweep.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/document.hpp"

namespace elsim::sweep {

using scenario::Node, scenario::Override, scenario::Value, study::ScenarioSource;

namespace {

constexpr std::size_t most_points = 10'000;

/// A dimension as the user wrote it: a YAML list under its key.
using Listed = Node;

std::optional<int> whole_number(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && value >= 0 ? std::optional(value) : std::nullopt;
}

/// Appends an item to the list, and expands a range such as "0..3" to 0, 1, 2, 3.
void add_values(Listed& list, const Node& item) {
  const std::size_t dots = item.text.find("..");
  const std::optional<int> first = whole_number(item.text.substr(0, dots));
  const auto last = dots == std::string::npos ? std::nullopt : whole_number(item.text.substr(dots + 2));
  if (!first || !last || *last < *first) {
    list.children.push_back(item);
    return;
  }
  for (std::int64_t value = *first; value <= *last && list.children.size() <= most_points; ++value)
    list.children.push_back(
        {.kind = Node::Kind::scalar, .text = std::to_string(value), .origin = item.origin});
}

Listed listed(const std::string& key, const Node& given) {
  Listed list{.kind = Node::Kind::list, .key = key, .origin = given.origin};
  for (const Node& item : given.kind == Node::Kind::list ? given.children : std::vector{given})
    add_values(list, item);
  if (list.children.empty()) throw InputError("{}: {} has no values; list at least one", given.origin, key);
  return list;
}

/// Reads the lists of a `sweep` block, whose keys may be dotted or nested. A later list replaces an earlier
/// one with the same key, and null removes it.
void read_block(const Node& map, const std::string& prefix, std::vector<Listed>& lists) {
  for (const Node& entry : map.children) {
    const std::string key = prefix + entry.key;
    if (key == "show" || key == "with") continue;
    if (entry.is_map()) {
      read_block(entry, key + ".", lists);
      continue;
    }
    const auto place = std::ranges::find(lists, key, &Node::key);
    if (entry.kind == Node::Kind::null) {
      if (place != lists.end()) lists.erase(place);
    } else if (place != lists.end()) {
      *place = listed(key, entry);
    } else {
      lists.push_back(listed(key, entry));
    }
  }
}

std::string key_of(const std::string& flag) { return flag.substr(0, flag.find('=')); }

Node read_vary_flags(const SweepFlags& flags) {
  std::vector<std::pair<std::string, std::string>> all;
  all.reserve(flags.vary.size() + flags.with.size());
  for (const std::string& flag : flags.vary) all.emplace_back(flag, "--vary " + flag);
  for (const auto& [flag, _] : flags.with) all.emplace_back(flag, "--with " + flag);
  Node map{.kind = Node::Kind::map};
  for (const auto& [flag, origin] : all) {
    const std::size_t equals = flag.find('=');
    if (equals == std::string::npos || equals == 0)
      throw InputError(origin + ": expected KEY=a,b,c, such as cluster.spares=0,1,2");
    const std::string key = flag.substr(0, equals);
    if (map.find(key) != nullptr) throw InputError("{}: {} is varied twice; keep one", origin, key);
    if (key == "show") throw InputError(origin + ": show is no key of the scenario; use --show");
    try {
      map.set(key, scenario::with_origin(
                       scenario::parse_yaml("[" + flag.substr(equals + 1) + "]", "its values"), origin));
    } catch (const InputError& error) {
      throw InputError(origin + ": " + error.what());
    }
  }
  return map;
}

/// Returns whether `key` is covered by the varied key: it is the same key or lies beneath it, where `*`
/// matches any name.
bool lies_within(const std::string& key, const std::string& varied) {
  scenario::Keys inner;
  scenario::Keys outer;
  boost::split(inner, key, boost::is_any_of("."));
  boost::split(outer, varied, boost::is_any_of("."));
  const auto covers = [](const std::string& step, const std::string& of) {
    return step == "*" || step == of;
  };
  return std::ranges::mismatch(outer, inner, covers).in1 == outer.end();
}

std::vector<Listed> read_lists(const ScenarioSource& source, const Node& block, const SweepFlags& flags) {
  std::vector<Listed> lists;
  read_block(block, "", lists);
  const Node varied = read_vary_flags(flags);
  // A `--set` pins its key, so the block no longer varies that key.
  for (const Override& change : source.overrides) {
    const std::string key = change.key();
    if (varied.find(key) != nullptr) throw InputError("{}: {} is also varied; keep one", change.origin, key);
    std::erase_if(lists, [&](const Listed& list) { return list.key == key; });
  }
  read_block(varied, "", lists);
  if (lists.empty()) {
    throw InputError(
        "{}: nothing to vary; pass --vary KEY=a,b,c or add a block such as sweep: "
        "{{cluster.spares: [0, 1, 2]}}",
        source.file.string());
  }
  return lists;
}

/// Moves each list that changes together with another to just behind that one, and returns their keys.
std::set<std::string> tie_lists(std::vector<Listed>& lists, const Value& block, const SweepFlags& flags) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const Node& entry : block["with"].node().children) pairs.emplace_back(entry.key, Value(entry).text());
  for (const auto& [flag, vary] : flags.with) {
    if (vary.empty()) throw InputError("--with {}: comes after the --vary whose values it goes with", flag);
    pairs.emplace_back(key_of(flag), key_of(vary));
  }
  std::set<std::string> followers;
  for (const auto& [key, leader_key] : pairs) {
    const auto own = std::ranges::find(lists, key, &Node::key);
    if (own == lists.end()) continue;  // a --set has pinned it
    const Listed list = std::move(*own);
    lists.erase(own);
    const auto leader = std::ranges::find(lists, leader_key, &Node::key);
    if (leader == lists.end() ||
        std::ranges::count(pairs, leader_key, [](const auto& pair) { return pair.first; }) > 0)
      throw InputError("{}: {} goes with {}, which is not varied by itself", list.origin, key, leader_key);
    if (leader->children.size() != list.children.size()) {
      throw InputError("{}: {} has {} values, and {}, which it goes with, has {}", list.origin, key,
                       list.children.size(), leader_key, leader->children.size());
    }
    lists.insert(leader + 1, list);
    followers.insert(key);
  }
  return followers;
}

void check_distinct(const Listed& list) {
  std::set<std::string> seen;
  for (const Node& item : list.children) {
    if (const std::string value = scenario::yaml_line(item); !seen.insert(value).second)
      throw InputError("{}: {} has the value {} twice; keep one", list.origin, list.key, value);
  }
}

std::vector<std::string> read_shown(const Value& block, const SweepFlags& flags,
                                    const std::vector<Listed>& lists) {
  std::vector<Value> items = block["show"].items();
  if (!flags.show.empty()) items.clear();
  for (const std::string& name : flags.show)
    items.emplace_back(Node{.kind = Node::Kind::scalar, .text = name, .origin = "--show"});
  std::vector<std::string> shown;
  for (const Value& item : items) {
    const std::string& name = study::figures()[item.word(study::column_names())].name;
    if (std::ranges::count(shown, name) == 0) shown.push_back(name);
  }
  if (!shown.empty()) return shown;
  // Show paid_goodput too, because goodput alone would make spares look free.
  if (std::ranges::count(lists, "cluster.spares", &Node::key) > 0) return {"goodput", "paid_goodput"};
  return {"goodput"};
}

/// Appends the next point of the grid. Returns the node count of its failure trace, or 0 if it has no trace.
int add_point(Sweep& sweep, const ScenarioSource& source, const std::vector<Listed>& lists,
              Fidelity fidelity) {
  std::vector<Override> changes;
  for (const std::size_t place : sweep.place_of(sweep.points.size())) {
    const Listed& list = lists[changes.size()];
    changes.push_back(
        {list.key + "=" + scenario::yaml_line(list.children[place]), list.children[place].origin});
  }
  std::ranges::copy_if(source.overrides, std::back_inserter(changes), [&](const Override& pin) {
    return std::ranges::any_of(lists, [&](const Listed& list) { return lies_within(pin.key(), list.key); });
  });
  try {
    const scenario::Scenario scenario = source.read(changes);
    if (sweep.points.empty()) sweep.about = study::about(scenario);
    for (const std::string& note : scenario.notes) {
      if (std::ranges::count(sweep.about.notes, note) == 0) sweep.about.notes.push_back(note);
    }
    sweep.points.push_back(study::point_of(scenario, changes, fidelity));
    return scenario.job.trace ? scenario.job.trace->trace->nodes : 0;
  } catch (const InputError& error) {
    throw InputError("{} (at {})", error.what(), sweep.name_of(sweep.points.size()));
  }
}

}  // namespace

Sweep read_sweep(const ScenarioSource& source, const SweepFlags& flags) {
  Node document = source.document;
  if (!document.is_map()) source.read();  // throws the scenario reader's own error
  for (const Override& change : source.overrides) scenario::apply(change, document);
  const Value block = Value(document)["sweep"];
  if (block && !block.node().is_map())
    block.fail("expected keys with their values, such as {cluster.spares: [0, 1, 2]}");
  std::vector<Listed> lists = read_lists(source, block.node(), flags);
  const std::set<std::string> followers = tie_lists(lists, block, flags);

  Sweep sweep{.shown = read_shown(block, flags, lists)};
  std::size_t points = 1;
  for (const Listed& list : lists) {
    Dimension& dimension =
        sweep.dimensions.emplace_back(Dimension{list.key, {}, followers.contains(list.key)});
    for (const Node& value : list.children)
      dimension.values.push_back(value.kind == Node::Kind::scalar ? value.text : scenario::yaml_line(value));
    if (dimension.follows) continue;
    check_distinct(list);
    points *= list.children.size();
    if (points > most_points)
      throw InputError("{}: the grid has more than {} points; split it", list.origin, most_points);
  }
  std::set<int> trace_sizes;
  while (sweep.points.size() < points) trace_sizes.insert(add_point(sweep, source, lists, flags.fidelity));
  const auto of_failures = [](const Listed& list) { return list.key.starts_with("failures"); };
  if (trace_sizes.size() > 1 && std::ranges::none_of(lists, of_failures)) {
    sweep.about.notes.emplace_back(
        "the log is spread over each point's own nodes and spares, so the larger points see rarer failures; "
        "to compare them fairly give failures.trace_nodes");
  }
  return sweep;
}

std::vector<std::string> idle_keys(const Sweep& sweep) {
  std::vector<std::string> keys;
  std::size_t stride = sweep.points.size();
  for (const Dimension& dimension : sweep.dimensions) {
    if (dimension.follows) continue;
    stride /= dimension.values.size();
    bool matters = dimension.values.size() == 1;
    for (std::size_t point = stride; point < sweep.points.size() && !matters; ++point) {
      if (point / stride % dimension.values.size() == 0) continue;
      const study::Point& one = sweep.points[point];
      const study::Point& other = sweep.points[point - stride];
      matters = one.runs != other.runs ||
                !std::ranges::equal(one.cases, other.cases, {}, &study::Case::key, &study::Case::key);
    }
    if (!matters) keys.push_back(dimension.key);
  }
  return keys;
}

}  // namespace elsim::sweep
