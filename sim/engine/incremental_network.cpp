#include "sim/engine/incremental_network.hpp"

#include <algorithm>
#include <limits>

namespace elsim::engine {
namespace {

// Rates that differ by less than this fraction count as equal. It is the precision of SimGrid's solver.
constexpr double precision = 1e-9;
// Flows end together if their ends differ by less than this fraction of the clock, which is rounding error.
constexpr double clock_rounding = 1e-15;
// A sum of rates that is within this fraction of a link's bandwidth fills it.
constexpr double sum_rounding = 1e-12;
constexpr Seconds not_queued{std::numeric_limits<double>::infinity()};

}  // namespace

IncrementalNetwork::IncrementalNetwork(Bottlenecks platform)
    : platform_(std::move(platform)), links_(platform_.links.size()), spares_(platform_.routes()) {
  crossings_.reserve(platform_.crossings.size());
  for (int route = 0; route < platform_.routes(); ++route) {
    for (const auto [link, shares] : platform_.crossings_of(route))
      crossings_.push_back({link, shares / (platform_.yields[route] ? yielding_penalty : 1)});
  }
}

void IncrementalNetwork::start(int id, int route, Bytes bytes) {
  enter_guest();
  if (unused_.empty()) {
    unused_.push_back(static_cast<int>(flows_.size()));
    flows_.emplace_back();
  }
  const int number = unused_.back();
  unused_.pop_back();
  if (id >= std::ssize(numbers_)) numbers_.resize(2 * static_cast<std::size_t>(id) + 1);
  numbers_[id] = number;
  flows_[number] = {.id = id,
                    .route = route,
                    .sequence = sequence_++,
                    .left = bytes,
                    .since = now_,
                    .queued = not_queued,
                    .is_running = true};
  Spare& spare = spares_[route];
  if (spare.changes != changes_) spare = spare_on(route);
  if (spare.bottleneck >= 0) {
    Flow& flow = flows_[guest_ = number];
    flow.level = spare.level;
    flow.bottleneck = spare.bottleneck;
    ends_.push({flow.queued = flow.ends = now_ + flow.left / rate_of(flow), number});
    return;
  }
  ++changes_;
  started_.push_back(number);
  for (const auto [link, _] : crossings_of(flows_[number])) {
    links_[link].flows.push_back(number);
    if (links_[link].limits > 0) changed_.push_back(link);
  }
}

/// Returns all the bandwidth that the others leave, if that is a new flow's fair share. It is, if none of its
/// links limits another flow, and no flow is faster on the link that it fills.
IncrementalNetwork::Spare IncrementalNetwork::spare_on(int route) const {
  Spare spare{changes_, {std::numeric_limits<double>::infinity()}};
  for (const auto [link, weight] : crossings_on(route)) {
    if (links_[link].limits > 0) return {changes_};
    const Bandwidth most = (platform_.links[link] - links_[link].used) / weight;
    if (most < spare.level) std::tie(spare.level, spare.bottleneck) = std::pair(most, link);
  }
  const auto is_in_the_way = [&](int other) {
    return flows_[other].level > spare.level || flows_[other].bottleneck < 0;
  };
  if (spare.bottleneck < 0 || std::ranges::any_of(links_[spare.bottleneck].flows, is_in_the_way))
    return {changes_};
  return spare;
}

/// Tells the links of the guest, since something else is about to change.
void IncrementalNetwork::enter_guest() {
  if (guest_ < 0) return;
  const Flow& flow = flows_[guest_];
  ++changes_;
  ++links_[flow.bottleneck].limits;
  for (const auto [link, weight] : crossings_of(flow)) {
    links_[link].flows.push_back(guest_);
    links_[link].used += flow.level * weight;
  }
  guest_ = -1;
}

Bytes IncrementalNetwork::cancel(int id) {
  const Flow& flow = flows_[numbers_[id]];
  remove(numbers_[id]);
  return std::max(left_of(flow), Bytes{});
}

std::optional<Seconds> IncrementalNetwork::share() {
  if (!started_.empty() || !changed_.empty()) {
    enter_guest();
    ++changes_;
  }
  for (const int number : started_) affect(number);
  for (const int link : changed_) affect_limited_by(link);
  started_.clear();
  changed_.clear();
  if (!affected_.empty()) {
    do {
      // An even split is usually fair already, as when a flow has its links to itself.
      if (in_simgrid_ == 0) split_evenly();
      if (in_simgrid_ == 0 && find_bottlenecks_of_affected()) continue;
      affect_downstream();
      share_in_simgrid();
      find_bottlenecks_of_affected();
    } while (affect_neighbours());
    settle();
  }
  const End* next = next_end();
  return next == nullptr ? std::nullopt : std::optional(std::max(next->at - now_, Seconds{}));
}

void IncrementalNetwork::advance(Seconds time, std::vector<int>& ended) {
  found_.clear();
  for (const End* next = next_end(); next != nullptr && next->at - now_ <= time + now_ * clock_rounding;
       next = next_end()) {
    found_.push_back(next->flow);
    remove(next->flow);
  }
  now_ += time;
  std::ranges::sort(found_, {}, [&](int number) { return flows_[number].sequence; });
  for (const int number : found_) ended.push_back(flows_[number].id);
}

const IncrementalNetwork::End* IncrementalNetwork::next_end() {
  while (!ends_.empty()) {
    const auto [at, number] = ends_.top();
    Flow& flow = flows_[number];
    const bool is_current = flow.is_running && flow.queued == at;
    if (is_current && flow.ends == at) return &ends_.top();
    ends_.pop();
    if (is_current) ends_.push({flow.queued = flow.ends, number});
  }
  return nullptr;
}

/// Takes the flow out of the sums that its links keep for the unaffected flows.
void IncrementalNetwork::release(Flow& flow) {
  if (flow.bottleneck >= 0) --links_[std::exchange(flow.bottleneck, -1)].limits;
  for (const auto [link, weight] : crossings_of(flow))
    links_[link].used = links_[link].used - flow.level * weight;
}

void IncrementalNetwork::remove(int number) {
  Flow& flow = flows_[number];
  flow.is_running = false;
  unused_.push_back(number);
  if (number == guest_) {
    guest_ = -1;
    return;
  }
  enter_guest();
  ++changes_;
  release(flow);
  for (const auto [index, _] : crossings_of(flow)) {
    Link& link = links_[index];
    *std::ranges::find(link.flows, number) = link.flows.back();
    link.flows.pop_back();
    if (link.flows.empty()) link.used = {};  // This discards the rounding errors of the sum.
    if (link.limits > 0) changed_.push_back(index);
  }
}

void IncrementalNetwork::affect(int number) {
  Flow& flow = flows_[number];
  if (!flow.is_running || std::exchange(flow.is_affected, true)) return;
  affected_.push_back(number);
  release(flow);
  flow.left = left_of(flow);
  flow.since = now_;
  for (const auto [index, weight] : crossings_of(flow)) {
    Link& link = links_[index];
    if (link.affected++ == 0) touched_.push_back(index);
    link.weight += weight;
    // A sliver is always left, so that no rate is 0.
    link.room = std::max(platform_.links[index] - link.used, platform_.links[index] * precision);
    link.is_offered = false;
  }
}

void IncrementalNetwork::affect_limited_by(int link) {
  for (auto number = links_[link].flows.begin(); links_[link].limits > 0; ++number) {
    if (flows_[*number].bottleneck == link) affect(*number);
  }
}

/// Affects all flows whose bottleneck an affected flow crosses, and so on. Their rates are likely to change
/// too, and one large problem takes SimGrid less time than a series of growing ones.
void IncrementalNetwork::affect_downstream() {
  for (std::size_t next = 0; next < touched_.size();) affect_limited_by(touched_[next++]);
}

/// Gives each affected flow an even share of its most crowded link.
void IncrementalNetwork::split_evenly() {
  for (const int number : affected_) {
    Flow& flow = flows_[number];
    flow.level = {std::numeric_limits<double>::infinity()};
    for (const auto [link, _] : crossings_of(flow))
      flow.level = std::min(flow.level, links_[link].room / links_[link].weight);
  }
}

void IncrementalNetwork::leave_simgrid() {
  for (std::size_t i = 0; i < in_simgrid_; ++i) simgrid_->cancel(affected_[i]);
  in_simgrid_ = 0;
}

void IncrementalNetwork::share_in_simgrid() {
  if (!simgrid_) simgrid_ = std::make_unique<SimGridNetwork>(platform_);
  // Flows are created fastest while none is running, so if many more are affected, the problem is set up
  // anew.
  if (affected_.size() >= in_simgrid_ + 16 * SimGridNetwork::many_flows) leave_simgrid();
  if (in_simgrid_ == 0) {
    found_.clear();
    for (const int number : affected_) found_.push_back(flows_[number].route);
    simgrid_->reserve(found_);
  }
  for (const int link : touched_) {
    if (!std::exchange(links_[link].is_offered, true)) simgrid_->set_bandwidth(link, links_[link].room);
  }
  for (; in_simgrid_ < affected_.size(); ++in_simgrid_)
    simgrid_->start(affected_[in_simgrid_], flows_[affected_[in_simgrid_]].route, Bytes{1});
  simgrid_->share();
  for (const int number : affected_) {
    Flow& flow = flows_[number];
    flow.level = simgrid_->rate(number) * (platform_.yields[flow.route] ? yielding_penalty : 1);
  }
}

/// Gives each affected flow the link that comes closest to being full with no faster affected stream on it.
/// Returns whether all of those links are true bottlenecks.
bool IncrementalNetwork::find_bottlenecks_of_affected() {
  for (const int index : touched_) {
    Link& link = links_[index];
    link.taken = link.top = {};
    link.limits_affected = false;
  }
  for (const int number : affected_) {
    const Flow& flow = flows_[number];
    for (const auto [link, weight] : crossings_of(flow)) {
      links_[link].taken += flow.level * weight;
      links_[link].top = std::max(links_[link].top, flow.level);
    }
  }
  double worst = 0;
  for (const int number : affected_) {
    Flow& flow = flows_[number];
    double least = std::numeric_limits<double>::infinity();
    for (const auto [index, _] : crossings_of(flow)) {
      const Link& link = links_[index];
      const double miss = 1 - std::min(link.taken / link.room, flow.level / link.top);
      if (miss < least) std::tie(least, flow.limited_by) = std::pair(miss, index);
    }
    links_[flow.limited_by].limits_affected = true;
    worst = std::max(worst, least);
  }
  return worst < sum_rounding;
}

/// Adds to the affected flows those that have lost their bottleneck, and those that are faster than an
/// affected flow on its bottleneck. Returns whether there are any.
bool IncrementalNetwork::affect_neighbours() {
  found_.clear();
  for (const int index : touched_) {
    const Link& link = links_[index];
    if (link.affected == std::ssize(link.flows) || (link.limits == 0 && !link.limits_affected)) continue;
    const bool is_full = link.used + link.taken >= platform_.links[index] * (1 - precision);
    for (const int number : link.flows) {
      const Flow& flow = flows_[number];
      if (flow.is_affected) continue;
      const bool is_faster = link.limits_affected && flow.level > link.top * (1 + precision);
      const bool is_freed = flow.bottleneck == index && (!is_full || link.top > flow.level * (1 + precision));
      if (is_faster || is_freed) found_.push_back(number);
    }
  }
  for (const int number : found_) affect(number);
  return !found_.empty();
}

/// Makes the new rates of the affected flows final.
void IncrementalNetwork::settle() {
  leave_simgrid();
  for (const int number : affected_) {
    Flow& flow = flows_[number];
    flow.is_affected = false;
    flow.bottleneck = flow.limited_by;
    ++links_[flow.bottleneck].limits;
    flow.ends = now_ + flow.left / rate_of(flow);
    if (flow.ends >= flow.queued) continue;
    // An end that has moved once will probably move again, so it is queued early enough to allow for that.
    flow.queued = flow.queued == not_queued ? flow.ends : std::min(flow.ends, (now_ + flow.ends) / 2);
    ends_.push({flow.queued, number});
  }
  for (const int index : touched_) {
    Link& link = links_[index];
    link.used += link.taken;
    link.affected = 0;
    link.weight = 0;
  }
  affected_.clear();
  touched_.clear();
}

}  // namespace elsim::engine
