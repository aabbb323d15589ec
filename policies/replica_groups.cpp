// `stops: group` lets the healthy replicas train on while a damaged one recovers, as torchft and FT-HSDP do.
// It works with any response, which gets to decide only when the healthy replicas cannot go on by themselves.

#include <map>
#include <numeric>
#include <set>

#include "policies/response/replicas.hpp"
#include "sim/base/invariant.hpp"
#include "sim/layout/shares.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {
namespace {

/// Returns how many consecutive pipelines share one set of the worker's ZeRO shards and experts. None of them
/// can train without the others.
int pipelines_together(const Layout& layout, const Worker& worker) {
  const int width = static_cast<int>(worker.gpus.size());
  int gpus = width * layout.stage(worker.stage).dp;
  for (const Part part : parts) {
    const PartGrid grid = grid_of(layout, worker.stage, part);
    gpus = std::lcm(gpus, std::lcm(grid.replicas_together(width) * width,
                                   sharding_of(layout, worker.stage, part).group * grid.pieces()));
  }
  return gpus / width / layout.stage(worker.stage).dp;
}

/// Returns the places that have nothing left to run if every pipeline with a worker in a damaged place drops
/// out, along with those that depend on it.
std::set<int> places_that_leave(const Placement& placement, const std::vector<int>& damaged) {
  const Layout& layout = placement.layout();
  std::set<int> pipelines;
  std::set<int> places;
  for (const int index : placement.workers_on(damaged)) {
    const Worker& hit = placement.workers()[index];
    const int together = pipelines_together(layout, hit);
    const int group =
        hit.replica / layout.stage(hit.stage).dp / together;  // within the pipelines of its entry
    const Position at = layout.position(hit.stage);
    for (int stage = at.first; stage <= at.last(); ++stage) {
      const int replicas = layout.stage(stage).dp * together;
      for (int replica = group * replicas; replica < (group + 1) * replicas; ++replica) {
        const Worker& worker = placement.worker(replica, stage);
        pipelines.insert(worker.pipeline);
        for (const Place gpu : worker.gpus) places.insert(gpu.node);
      }
    }
  }
  std::erase_if(places, [&](int place) {
    return std::ranges::any_of(placement.workers_on({place}), [&](int index) {
      return !pipelines.contains(placement.workers()[index].pipeline);
    });
  });
  return places;
}

class ReplicaGroups final : public policy::Policy {
 public:
  ReplicaGroups(Batch batch, std::unique_ptr<Policy> response)
      : batch_(batch), response_(std::move(response)) {}

  policy::Actions react(const policy::Events& events, const policy::JobView& job) override {
    held_.insert(held_.end(), events.begin(), events.end());
    for (const policy::Event& event : events) note(event, job);
    const policy::JobState state = job.progress().state;
    if (state == policy::JobState::stopped && !response_decides_) {
      if (std::optional<policy::Recover> recover = drop_damaged(job)) return {*std::move(recover)};
    }
    if (state == policy::JobState::training && !response_decides_ && lacks_replicas(job)) return rejoin(job);

    whole_.reset();
    claimed_.clear();
    policy::Actions actions = response_->react(std::exchange(held_, {}), job);
    response_decides_ =
        state != policy::JobState::training || std::ranges::any_of(actions, [](const policy::Action& action) {
          return std::holds_alternative<policy::Recover>(action) ||
                 std::holds_alternative<policy::Suspend>(action);
        });
    return actions;
  }

  std::optional<std::string> dead_end(int nodes, const policy::JobView& job) const override {
    return response_->dead_end(nodes, job);
  }

 private:
  void note(const policy::Event& event, const policy::JobView& job) {
    if (const auto* fault = std::get_if<policy::FaultDetected>(&event)) {
      const bool stays_up =
          fault->fault == faults::FaultClass::crash || fault->fault == faults::FaultClass::hang;
      for (const int node : fault->nodes) damaged_[node] = stays_up;
    } else if (const auto* spares = std::get_if<policy::SparesFailed>(&event)) {
      for (const int node : spares->nodes) {
        claimed_.erase(node);
        survivors_.erase(node);
      }
    } else if (const auto* prepared = std::get_if<policy::NodesPrepared>(&event)) {
      for (const int node : prepared->nodes) {
        if (--preparations_[node] != 0) continue;
        preparations_.erase(node);
        if (claimed_.contains(node)) claimed_[node] = true;
      }
    } else if (std::holds_alternative<policy::RecoveryEnded>(event)) {
      response_decides_ = false;
      damaged_.clear();
      joining_.reset();
      std::erase_if(claimed_, [&](const auto& entry) { return !job.free_nodes().contains(entry.first); });
    } else if (std::holds_alternative<policy::ResizeRequested>(event) ||
               std::holds_alternative<policy::PreemptionNotice>(event) ||
               std::holds_alternative<policy::MaintenanceEnded>(event)) {
      response_decides_ = true;
    }
  }

  /// Returns the recovery in which the replicas without a damaged node go on as they are, if they can.
  std::optional<policy::Recover> drop_damaged(const policy::JobView& job) {
    if (!job.layout().vacant.empty()) return std::nullopt;  // the replicas depend on each other's stand-ins
    if (!job.peers_hold_state()) return std::nullopt;
    std::vector<int> places;
    for (const auto& [node, _] : damaged_) {
      if (const int place = job.place_of(node); place >= 0) places.push_back(place);
    }
    policy::NodeLimits limits;
    for (const int place : places_that_leave(job.placement(), places))
      limits.avoid.push_back(job.nodes()[place]);
    std::ranges::sort(limits.avoid);
    limits.most = static_cast<int>(job.nodes().size() - limits.avoid.size());
    const Layout whole = whole_.value_or(job.layout());
    const std::optional<Layout> healthy =
        with_most_pipelines(Situation(job, whole, job.available(limits), limits, false), batch_);
    if (!healthy) return std::nullopt;
    policy::Recover recover{*healthy, policy::Cause::failure, limits, policy::Scope::group};
    const policy::RecoveryCost cost = job.estimate(recover).cost;
    if (cost.time.total() > Time{} || cost.steps_lost > 0) return std::nullopt;
    whole_ = whole;
    has_dropped_ = true;
    std::ranges::copy_if(limits.avoid, std::inserter(survivors_, survivors_.end()), [&](int node) {
      return job.is_up(node) && (!damaged_.contains(node) || damaged_.at(node));
    });
    return recover;
  }

  /// Whether the job is short of replicas, also if it was its response that left them out.
  bool lacks_replicas(const policy::JobView& job) {
    const Layout& first = job.first_layout();
    const Layout& layout = job.layout();
    if (!whole_ && has_dropped_ && layout.vacant.empty() && layout.options == first.options &&
        layout.pipelines.front().stages == first.pipelines.front().stages &&
        job.wanted_nodes() >= nodes_of(job.workload(), first))
      whole_ = first;
    return whole_ && std::ssize(job.nodes()) < nodes_of(job.workload(), *whole_);
  }

  /// Has nodes prepared for the missing replicas, and lets those replicas join whose nodes are all ready.
  policy::Actions rejoin(const policy::JobView& job) {
    const Layout& whole = present(whole_);
    const auto missing = nodes_of(job.workload(), whole) - std::ssize(job.nodes());
    policy::Actions actions;
    const auto claim = [&](const std::set<int>& nodes, bool are_spares) {
      policy::Prepare prepare{.are_spares = are_spares};
      for (auto node = nodes.begin(); node != nodes.end() && std::ssize(claimed_) < missing; ++node) {
        if (job.place_of(*node) < 0 && job.is_up(*node) && claimed_.try_emplace(*node).second)
          prepare.nodes.push_back(*node);
      }
      for (const int node : prepare.nodes) {
        survivors_.erase(node);
        ++preparations_[node];
      }
      if (!prepare.nodes.empty()) actions.emplace_back(std::move(prepare));
    };
    claim(survivors_, false);
    claim(job.free_nodes(), true);

    policy::NodeLimits limits;
    std::vector<int>& ready = limits.only.emplace();
    for (const auto& [node, is_ready] : claimed_) {
      if (is_ready) ready.push_back(node);
    }
    // A fetch that is under way is not given up for a larger one.
    if (!joining_ || nodes_of(job.workload(), *joining_) > job.available(limits))
      joining_ = with_most_pipelines(Situation(job, whole, job.available(limits), limits, false), batch_);
    if (joining_ && joining_->gpus() <= job.layout().gpus()) joining_.reset();
    if (joining_)
      actions.emplace_back(policy::Recover{*joining_, policy::Cause::grow, limits, policy::Scope::group});
    return actions;
  }

  Batch batch_;
  std::unique_ptr<Policy> response_;
  policy::Events held_;              // the events that the response has not seen yet
  bool response_decides_ = false;    // it has an event to deal with, or a change of the whole job under way
  bool has_dropped_ = false;         // healthy replicas have been able to go on before
  std::optional<Layout> whole_;      // the layout with all replicas, while some are missing
  std::optional<Layout> joining_;    // the layout that replicas are joining
  std::map<int, bool> damaged_;      // the nodes that faults hit in this stop, and whether each stayed up
  std::set<int> survivors_;          // the nodes of dropped replicas that did not fail, and so are no spares
  std::map<int, bool> claimed_;      // the nodes for the missing replicas, and whether each is ready
  std::map<int, int> preparations_;  // how many `Prepare`s are under way for each node
};

const scenario::Choices<policy::Scope> stops_words{{"job", policy::Scope::job},
                                                   {"group", policy::Scope::group}};

policy::PolicyFactory with_groups(const scenario::Value& value, const policy::PolicySpec& spec) {
  if (value.choice(stops_words) == policy::Scope::job) return spec.make;
  if (!spec.redundancy->traits().uses_peers)
    value.fail(
        "a replica rejoins from live memory, which redundancy none may not read; use peers, vanilla or "
        "double");
  return [batch = spec.changes_batch ? Batch::smaller : Batch::same, response = spec.make] {
    return std::make_unique<ReplicaGroups>(batch, response());
  };
}

const scenario::Registration stops_key(scenario::Modifier{
    .key = {"stops", scenario::words(stops_words), scenario::derived("`job`"),
            "Whether a fault stops the whole job, or [only the replica](recovery.md#one-replica-at-a-time) "
            "that it hits."},
    .rank = 200,
    .wrap = with_groups});

}  // namespace
}  // namespace elsim::policies
