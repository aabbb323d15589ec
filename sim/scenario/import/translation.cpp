#include "sim/scenario/import/translation.hpp"

#include <algorithm>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <fnmatch.h>

namespace elsim::scenario {
namespace {

constexpr std::size_t most_options = 5000;

void add_flattened(const Node& map, const std::string& prefix, Node& flat) {
  std::set<std::string> seen;
  for (const Node& entry : map.children) {
    std::string key = entry.key.substr(std::min(entry.key.find_first_not_of('-'), entry.key.size()));
    std::ranges::replace(key, '-', '_');
    if (!seen.insert(key).second) fail_at(entry.origin, "{}: given twice, in two spellings; keep one", key);
    // The entries of a map by layer number share one name.
    const bool is_numbered = !prefix.empty() && boost::all(key, boost::is_digit());
    const std::string name =
        is_numbered ? prefix : fmt::format("{}{}{}", prefix, prefix.empty() ? "" : ".", key);
    if (entry.is_map()) {
      add_flattened(entry, name, flat);
    } else {
      flat.set(name, entry).blank = false;
    }
    if (flat.children.size() > most_options) fail_at(entry.origin, "more than {} options", most_options);
  }
}

const std::vector<Node>& entries_of(const Node& table, const std::string& section) {
  static const std::vector<Node> none;
  const Node* const found = table.find(section);
  return found != nullptr ? found->children : none;
}

/// Returns the shortest start of the list that gives the whole when it is repeated.
Keys shortest_cycle(const Node& list) {
  Keys words;
  for (const Node& item : list.children) words.push_back(item.text);
  std::ptrdiff_t period = 1;
  while (period < std::ssize(words) && !std::equal(words.begin() + period, words.end(), words.begin()))
    ++period;
  words.resize(std::min<std::size_t>(period, words.size()));
  return words;
}

/// Sets a key that lists each layer, in the shortest way that a scenario has to say the same.
void set_pattern(const std::string& key, const Node& list, Fragment& scenario) {
  const Keys cycle = shortest_cycle(list);
  const auto count = [&](const char* word) { return std::ranges::count(cycle, word); };
  const std::ptrdiff_t size = std::ssize(cycle);
  if (count("attention") == size || count("dense") == size) return;
  if (count("window") == size || (count("window") == size - 1 && cycle.back() == "attention")) {
    scenario.set("model.attention.global_every", count("window") == size ? 0 : size);
  } else if (count("dense") + count("experts") == size &&
             std::ranges::is_sorted(list.children, {}, &Node::text)) {
    scenario.set("model.moe.dense_layers", count("dense"));
  } else {
    scenario.set(key, "[" + boost::join(cycle, ", ") + "]");
  }
}

}  // namespace

Node flatten(const Node& document) {
  Node flat{.kind = Node::Kind::map, .origin = document.origin};
  add_flattened(document, "", flat);
  return flat;
}

Translation::Translation(FileFormat format, Node options, const Node& overrides)
    : table_(format_table(format)), options_(std::move(options)), defaults_(*table_.find("defaults")) {
  const auto mention = [&](const std::vector<Node>& formulas) {
    for (const Node& formula : formulas) {
      if (formula.is_scalar())
        parsed_.emplace(formula.text, parse_formula(Value(formula))).first->second.collect_names(read_);
    }
  };
  mention(defaults_.children);
  mention(overrides.children);
  for (const Node& entry : overrides.children) defaults_.set(entry.key, entry);
  for (const char* section : {"keys", "launch", "refuses", "not_simulated", "notes"})
    mention(entries_of(table_, section));
}

Value Translation::value_of(const Node& formula, int layer) const {
  const Lookup names = [this](const std::string& name, int at) { return lookup(name, at); };
  const Value place(Node{.origin = options_.node().origin});
  return formula.is_scalar() ? evaluate(parsed_.at(formula.text), names, place, layer) : place;
}

Value Translation::lookup(const std::string& name, int layer) const {
  const Node* const usual = defaults_.find(name);
  if (usual == nullptr || options_.node().find(name) != nullptr) return options_[name];
  // Only a formula that mentions the layer differs between layers, and its name says so.
  const std::pair key(name, name.starts_with("Own") ? layer : -1);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  Value value = value_of(*usual, key.second);
  if (!value && value.name().empty()) value = options_[name];
  return known_.emplace(key, value).first->second;
}

std::vector<Node> Translation::applying(const char* section) const {
  std::vector<Node> entries = entries_of(table_, section);
  std::erase_if(entries, [&](const Node& entry) { return !is_true(value_of(entry).node()); });
  return entries;
}

Fragment Translation::keys(const std::string& section) const {
  for (const Node& entry : applying("refuses"))
    options_[entry.key].fail(
        "changes the model in a way that elsim does not know; give the dimensions under `model` instead");
  Fragment scenario(options_.node().origin);
  for (const Node& entry : entries_of(table_, section)) {
    const Value value = value_of(entry);
    if (value && (entry.key == "model.mixers" || entry.key == "model.mlps")) {
      set_pattern(entry.key, value.node(), scenario);
    } else {
      scenario.copy(entry.key, value);
    }
  }
  return scenario;
}

bool Translation::matches(const char* section, const std::string& option) const {
  return std::ranges::any_of(entries_of(table_, section), [&](const Node& pattern) {
    return fnmatch(pattern.text.c_str(), option.c_str(), 0) == 0;
  });
}

std::vector<Value> Translation::unread() const {
  std::vector<Value> options;
  for (const Node& option : options_.node().children) {
    const bool is_own = option.key == "Gpus" || option.key == "Complete" || option.key == "Nested";
    if (is_true(option) && !is_own && !reads(option.key) && !matches("harmless", option.key))
      options.push_back(options_[option.key]);
  }
  return options;
}

Keys Translation::notes() const {
  Keys ignored;
  for (const Value& option : unread()) ignored.push_back(option.name());
  for (const Node& entry : applying("not_simulated")) ignored.push_back(entry.key);
  Keys notes;
  if (!ignored.empty()) notes.push_back("not simulated: " + boost::join(ignored, ", "));
  for (const Node& entry : applying("notes")) notes.push_back(entry.key);
  return notes;
}

}  // namespace elsim::scenario
