#include "sim/faults/node_states.hpp"

#include <utility>

namespace elsim::faults {

void NodeStates::set_up(int node, bool up) {
  const int change = up ? 1 : -1;
  nodes_[node].up = up;
  if (up) down_.erase(node);
  if (!up) down_.insert(node);
  if (nodes_[node].notices > 0) warned_ += change;
}

void NodeStates::set_down_until(int node, Time until) {
  gone_ += static_cast<int>(until >= never) - static_cast<int>(nodes_[node].down_until >= never);
  nodes_[node].down_until = until;
}

void NodeStates::set_notices(int node, int notices) {
  const bool was_warned = is_warned(node);
  nodes_[node].notices = notices;
  if (is_warned(node) == was_warned) return;
  warned_ += was_warned ? -1 : 1;
  changes_.warned.push_back(node);
}

void NodeStates::start_down(int node, Time until) {
  set_down_until(node, until);
  set_up(node, false);
}

void NodeStates::fail(int node, Time until) {
  set_down_until(node, std::max(nodes_[node].down_until, until));
  if (!is_up(node)) return;
  set_up(node, false);
  ++nodes_[node].losses;
  changes_.failed.push_back(node);
}

void NodeStates::repair(int node, Time now) {
  if (is_up(node) || nodes_[node].down_until > now) return;
  set_up(node, true);
  changes_.joined.push_back(node);
  if (is_warned(node)) changes_.warned.push_back(node);
}

void NodeStates::join(int node) {
  set_notices(node, 0);
  ++nodes_[node].withdrawals;
  set_down_until(node, {});
  repair(node, {});
}

void NodeStates::crash(int node) {
  if (is_up(node)) changes_.crashed.push_back(node);
}

void NodeStates::hang(int node) {
  if (is_up(node)) changes_.hung.push_back(node);
}

void NodeStates::begin_flap(int node, bool times_out, Time until) {
  if (is_up(node)) changes_.flapped.push_back(node);
  if (times_out) {
    fail(node, until);
  } else {
    flapping_.insert(node);
  }
}

bool NodeStates::corrupt(int node) {
  if (!is_up(node) || std::exchange(nodes_[node].corrupt, true)) return false;
  changes_.corrupted.push_back(node);
  return true;
}

void NodeStates::notice_corruption(int node, Time until) {
  nodes_[node].corrupt = false;
  changes_.noticed.push_back(node);
  fail(node, until);
}

int NodeStates::warn(int node) {
  set_notices(node, nodes_[node].notices + 1);
  return nodes_[node].withdrawals;
}

void NodeStates::preempt(int node, int ticket, Time until) {
  if (ticket != nodes_[node].withdrawals) return;
  fail(node, until);
  --nodes_[node].notices;
}

void NodeStates::begin_slowdown(int node, NodeSpeed speed) {
  slowdowns_[node].compute.insert(speed.compute);
  slowdowns_[node].links.insert(speed.links);
  update_speed(node);
}

void NodeStates::end_slowdown(int node, NodeSpeed speed) {
  slowdowns_[node].compute.extract(speed.compute);
  slowdowns_[node].links.extract(speed.links);
  update_speed(node);
}

void NodeStates::update_speed(int node) {
  const NodeSpeed speed{*slowdowns_[node].compute.begin(), *slowdowns_[node].links.begin()};
  if (std::exchange(slow_[node], speed) != speed) changes_.slowed.push_back(node);
  if (speed == NodeSpeed{}) slow_.erase(node);
}

ClusterChanges NodeStates::take_changes() {
  for (std::vector<int>* nodes :
       {&changes_.crashed, &changes_.warned, &changes_.slowed, &changes_.hung, &changes_.flapped}) {
    std::ranges::sort(*nodes);
    nodes->erase(std::ranges::unique(*nodes).begin(), nodes->end());
  }
  return std::exchange(changes_, {});
}

}  // namespace elsim::faults
