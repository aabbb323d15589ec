#include "sim/scenario/trace/trace_log.hpp"

#include "sim/base/input_error.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

// Together, these two limits keep the node names within 500 MB of memory.
constexpr std::size_t most_node_names = 2'000'000;
constexpr std::size_t longest_node_name = 128;

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Normalizes an event word: "Fault Start" becomes "fault_start".
std::string as_event_word(std::string_view text) {
  std::string word(text);
  for (char& c : word) c = c == ' ' || c == '-' ? '_' : lower_case(c);
  return word;
}

/// Returns whether a name looks like a list of nodes: it contains a comma, semicolon or bracket, or its first
/// and last words differ only in their digits, as in "gpu-1 gpu-2".
bool is_list(std::string name) {
  if (name.find_first_of(",;[") != std::string::npos) return true;
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  const std::size_t space = name.find(' ');
  return space != std::string::npos && name.substr(0, space) == name.substr(name.rfind(' ') + 1);
}

}  // namespace

int change_meant_by(std::string_view word) {
  static const std::unordered_map<std::string, int> changes = [] {
    std::unordered_map<std::string, int> all;
    for (const char* down : {"down", "fail", "failed", "failure", "fault", "fault_start", "offline", "lost",
                             "leave", "preempt", "preempted", "remove", "removed"})
      all[down] = 1;
    for (const char* up : {"up", "join", "joined", "repair", "repaired", "recover", "recovered", "restored",
                           "resolved", "fault_end", "online", "back", "add", "added"})
      all[up] = -1;
    return all;
  }();
  const auto found = changes.find(as_event_word(word));
  return found == changes.end() ? 0 : found->second;
}

int TraceLog::number_of(const std::string& node) {
  if (node.empty()) throw BadEntry("the node is missing");
  if (node.size() > longest_node_name)
    throw BadEntry("a node's name is longer than {} bytes", longest_node_name);
  name_ = node;
  std::ranges::transform(name_, name_.begin(), lower_case);
  const auto [entry, is_new] = numbers_.try_emplace(name_, static_cast<int>(numbers_.size()));
  if (is_new && is_list(name_))
    throw BadEntry("{} looks like several nodes; give each a row of its own", excerpt(node));
  if (numbers_.size() > most_node_names)
    throw BadEntry("more than two million names of nodes, which is the most");
  return entry->second;
}

void TraceLog::check_entry(Time at) {
  if (events.size() + counts.size() >= most_trace_events)
    throw BadEntry("more than ten million events, which is the most; cut the trace into parts");
  if (at < previous_) ++out_of_order_;
  previous_ = at;
}

void TraceLog::cover(Time at) {
  covered =
      covered.empty() ? std::vector{at, at} : std::vector{std::min(covered[0], at), std::max(covered[1], at)};
}

void TraceLog::add_drain(const std::string& node) {
  number_of(node);
  ++drains;
}

void TraceLog::add_event(Time at, const std::string& node, std::string_view word) {
  const int change = change_meant_by(word);
  if (change == 0) {
    throw BadEntry("expected an event such as down or up, fail or repair, add or remove, not {}",
                   excerpt(word));
  }
  check_entry(at);
  events.push_back({at, number_of(node), change});
  const std::string plain = as_event_word(word);
  pairs_faults |= plain == "fault_start";
  starts_empty |= plain.starts_with("add");
}

void TraceLog::add_outage(const std::string& node, Time start, std::optional<Time> end) {
  if (end && *end < start) throw BadEntry("the outage ends before it starts");
  pairs_faults = true;
  check_entry(start);
  const int number = number_of(node);
  events.push_back({start, number, 1});
  if (!end) return;
  check_entry(start);
  events.push_back({*end, number, -1});
}

void TraceLog::add_count(Time at, const std::string& count) {
  const double nodes = parse_number(count).value_or(-1);
  if (nodes < 0 || nodes > most_trace_nodes || nodes != std::floor(nodes))
    throw BadEntry("expected how many nodes are up, from 0 to {}, not {}{}", most_trace_nodes, excerpt(count),
                   ambiguity_in(count));
  check_entry(at);
  counts.push_back({at, static_cast<int>(nodes)});
}

std::vector<std::string> TraceLog::take_names() {
  std::vector<std::string> names(numbers_.size());
  while (!numbers_.empty()) {
    auto entry = numbers_.extract(numbers_.begin());
    names[entry.mapped()] = std::move(entry.key());
  }
  return names;
}

}  // namespace elsim::scenario
