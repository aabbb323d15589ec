#include "policies/response/elastic.hpp"

#include <fmt/format.h>

#include "policies/response/eviction.hpp"

namespace elsim::policies {
namespace {

using policy::JobState;
using policy::JobView;

/// Whether the job takes back nodes that return.
enum class Growth : std::uint8_t { always, refused, when_it_pays };

scenario::Choices<Growth> growth_words() {
  return {{"always", Growth::always}, {"never", Growth::refused}, {"when_it_pays", Growth::when_it_pays}};
}

/// Whether any of the nodes is one of the job's and under notice of preemption.
bool any_doomed(const std::vector<int>& nodes, const JobView& job) {
  const std::vector<int> warned = job.warned_nodes();
  return !warned.empty() && std::ranges::any_of(nodes, [&](int node) {
    return std::ranges::binary_search(warned, node) && job.place_of(node) >= 0;
  });
}

bool has_too_many(const JobView& job) { return std::ssize(job.nodes()) > job.wanted_nodes(); }

class Elastic final : public policy::Policy {
 public:
  Elastic(Reshaping reshaping, Growth growth, Eviction eviction)
      : reshaping_(std::move(reshaping)), growth_(growth), eviction_(std::move(eviction)) {}

  policy::Actions react(const policy::Events& events, const JobView& job) override {
    for (const policy::Event& event : events) note(event, job);
    const bool heeds_notice =
        job.spec().redundancy->traits().uses_peers || job.spec().checkpointing->options().on_notice;
    limits_.avoid = heeds_notice ? job.warned_nodes() : std::vector<int>();
    const policy::Actions timers = eviction_.note(events, job);
    evicts_ = false;
    for (const Eviction::Unwanted& unwanted : eviction_.unwanted(job)) avoid_if_it_pays(unwanted, job);
    const bool is_training = job.progress().state == JobState::training;
    policy::Actions actions = is_training ? when_training(job) : when_stopped(job);
    actions.insert(actions.end(), timers.begin(), timers.end());
    if (is_training && wants_to_save(events, job)) actions.emplace_back(policy::SaveNow{});
    return actions;
  }

  std::optional<std::string> dead_end(int nodes, const JobView& job) const override {
    const int most = std::min({nodes, limits_.most, job.wanted_nodes()});
    if (layout_with(most, job)) return std::nullopt;
    if (suspends(job))
      return fmt::format("it was resized to {}, and no layout fits so few nodes", job.wanted_nodes());
    return fmt::format(
        "the policy cannot go on with {} of its {} nodes, and no repair, join or spare brings more", most,
        job.wanted_nodes());
  }

 private:
  void note(const policy::Event& event, const JobView& job) {
    if (std::holds_alternative<policy::Started>(event)) {
      home_ = job.first_layout();
      settled_ = job.available({});
    } else if (const auto* resize = std::get_if<policy::ResizeRequested>(&event)) {
      limits_.most = resize->nodes;
      resizing_ = true;
    } else if (std::holds_alternative<policy::RecoveryStarted>(event)) {
      settled_ = settled_by_recovery_;
      resizing_ = false;
    } else if (std::holds_alternative<policy::RecoveryEnded>(event) && !resizing_) {
      cap_growth(job);
    }
  }

  /// Adds the node to those that the job avoids, if a spare can take its place or a smaller layout does
  /// better.
  void avoid_if_it_pays(const Eviction::Unwanted& unwanted, const JobView& job) {
    if (std::ranges::binary_search(limits_.avoid, unwanted.node)) return;
    const policy::NodeLimits before = limits_;
    const std::optional<Layout> with = layout_with(job.available(limits_), job);
    limits_.avoid.insert(std::ranges::upper_bound(limits_.avoid, unwanted.node), unwanted.node);
    const std::optional<Layout> without = layout_with(job.available(limits_), job);
    const bool moves = job.progress().state == JobState::training && job.place_of(unwanted.node) >= 0;
    const auto throughput = [&](const Layout& layout) {
      return layout.batch() / job.step_time(layout).value;
    };
    const bool is_replaced = job.available(limits_) == job.available(before);
    const bool pays = without && (is_replaced || !with ||
                                  (moves ? Situation(job, *without, job.available(limits_), limits_, false)
                                               .pays(*without, unwanted.worth)
                                         : throughput(*without) > throughput(*with) * unwanted.worth));
    if (!pays) limits_ = before;
    evicts_ |= pays && moves;
  }

  /// Under `grow: never`, the job keeps its present size until the next resize.
  void cap_growth(const JobView& job) {
    if (growth_ == Growth::refused) limits_.most = static_cast<int>(job.nodes().size());
  }

  static bool wants_to_save(const policy::Events& events, const JobView& job) {
    if (!job.spec().checkpointing->options().on_notice) return false;
    if (policy::has<policy::Started>(events) || policy::has<policy::RecoveryEnded>(events))
      return !job.progress().saved && any_doomed(job.nodes(), job);
    return std::ranges::any_of(events, [&](const policy::Event& event) {
      const auto* notice = std::get_if<policy::PreemptionNotice>(&event);
      return notice != nullptr && any_doomed(notice->nodes, job);
    });
  }

  policy::Actions when_stopped(const JobView& job) {
    std::optional<Layout> layout = choose(job);
    resizing_ = false;
    settled_by_recovery_ = settled_;
    if (layout) return {policy::Recover{*std::move(layout), policy::Cause::failure, limits_}};
    return suspends(job) ? policy::Actions{policy::Suspend{}} : policy::Actions{};
  }

  policy::Actions when_training(const JobView& job) {
    const int available = job.available(limits_);
    const int before = settled_ = std::min(settled_, available);
    const auto move_to = [&](const Layout& layout, policy::Cause cause) {
      settled_ = before;  // the choice is made anew if an event comes before the move
      settled_by_recovery_ = job.available(limits_);
      return policy::Actions{policy::Recover{layout, cause, limits_}};
    };
    const bool grows = growth_ != Growth::refused;
    const bool warned = !limits_.avoid.empty() && any_doomed(job.nodes(), job);
    const bool can_grow = grows && available > std::max<std::ptrdiff_t>(before, std::ssize(job.nodes()));
    if (!warned && !resizing_ && !evicts_ && !can_grow)
      return grows && job.can_return_to_racks(limits_) ? move_to(job.layout(), policy::Cause::grow)
                                                       : policy::Actions{};

    const std::optional<Layout> layout = choose(job);
    if (layout && warned)
      return move_to(*layout, has_too_many(job) ? policy::Cause::resize : policy::Cause::notice);
    if (layout && evicts_ && !resizing_) return move_to(*layout, policy::Cause::evict);
    if (layout && *layout != job.layout() && (resizing_ || pays(*layout, before, job)))
      return move_to(*layout, resizing_ ? policy::Cause::resize : policy::Cause::grow);
    if (!layout && suspends(job)) return {policy::Suspend{}};
    if (!warned && std::exchange(resizing_, false)) cap_growth(job);
    return {};
  }

  /// Chooses a layout without the nodes under notice, unless the job has to move and cannot do without them.
  std::optional<Layout> choose(const JobView& job) {
    settled_ = job.available(limits_);
    if (resizing_) choose_home(job);
    std::optional<Layout> layout = layout_with(settled_, job);
    const bool may_stay = job.progress().state != JobState::stopped && !has_too_many(job);
    if (layout || limits_.avoid.empty() || may_stay) return layout;
    limits_.avoid.clear();
    if (resizing_) choose_home(job);
    return layout_with(job.available(limits_), job);
  }

  /// A size from that of the first layout up to the cluster's brings the first layout back.
  void choose_home(const JobView& job) {
    const Layout& first = job.first_layout();
    const int wanted = job.wanted_nodes();
    const bool returns = wanted >= nodes_of(job.workload(), first) && wanted <= job.workload().cluster.nodes;
    home_ = returns ? first : reshaping_.when_resized(situation(job, first, wanted));
  }

  std::optional<Layout> layout_with(int available, const JobView& job) const {
    if (available == 0) return std::nullopt;
    std::optional<Layout> layout = home_;
    if (home_ && nodes_of(job.workload(), *home_) > available)
      layout = reshaping_.when_short(situation(job, *home_, available));
    // A job that was told to grow, and cannot yet, goes on as it is.
    if (!layout && std::ssize(job.nodes()) <= available) return job.layout();
    return layout;
  }

  /// A layout that fitted the `before` nodes of the last decision is no growth, so it must always pay.
  bool pays(const Layout& layout, int before, const JobView& job) const {
    if (growth_ != Growth::when_it_pays && nodes_of(job.workload(), layout) > before) return true;
    return situation(job, layout, job.available(limits_)).pays(layout);
  }

  /// Whether the job has been resized to too few nodes for any layout, its present one included.
  bool suspends(const JobView& job) const { return has_too_many(job) && !home_; }

  Situation situation(const JobView& job, const Layout& home, int nodes) const {
    const bool may_stay =
        job.progress().state == JobState::training && !resizing_ && !any_doomed(job.nodes(), job) &&
        std::ranges::none_of(limits_.avoid, [&](int node) { return job.place_of(node) >= 0; });
    return {job, home, nodes, limits_, may_stay};
  }

  Reshaping reshaping_;
  Growth growth_;
  Eviction eviction_;
  bool evicts_ = false;  // the job is training on a node that it has decided to leave
  policy::NodeLimits limits_;
  std::optional<Layout> home_;  // the layout for the nodes that the job wants; nothing if none fits them
  bool resizing_ = false;       // a resize has been requested, and not yet acted on
  int settled_ = 0;  // the nodes available at the last decision; only more than that are a reason to grow
  int settled_by_recovery_ = 0;  // the value of `settled_` once the requested recovery starts
};

}  // namespace

scenario::Response elastic(const std::string& word, int rank, const std::string& meaning,
                           const Reshaping& reshaping) {
  const auto make = [=](const scenario::Value& options, const policy::PolicySpec& spec) {
    const policy::RedundancyTraits redundancy = spec.redundancy->traits();
    if (reshaping.needs_peers && !redundancy.uses_peers)
      options["on_failure"].fail(
          word +
          " goes on from live memory, which redundancy none may not read; use peers, vanilla or double");
    if (reshaping.needs_copies && !redundancy.keeps_copies) {
      options["on_failure"].fail(word +
                                 " hands a stage to the holder of its copy, and this redundancy keeps none; "
                                 "use compute, vanilla, double or group");
    }
    return
        [reshaping, growth = options["grow"].choice(growth_words()), eviction = Eviction(options["evict"])] {
          return std::make_unique<Elastic>(reshaping, growth, eviction);
        };
  };
  const scenario::Key grow{"grow", scenario::words(growth_words()), "always",
                           "What the job does [when nodes return](#grow)."};
  return {
      word, rank, meaning, make, {grow, Eviction::key()}, reshaping.changes_batch, reshaping.keeps_layout};
}

}  // namespace elsim::policies
