#pragma once

#include <cstdint>
#include <queue>
#include <span>

#include "sim/engine/network.hpp"

namespace elsim::engine {

/// A network that gives SimGrid only the flows whose rates an event can change, on the bandwidth that the
/// other flows leave. Rates are max-min fair exactly if each flow has a bottleneck: a full link on which no
/// stream is faster. A flow that loses its bottleneck therefore joins the affected flows, until none does.
/// Max-min fair rates are unique, so they are the same as if SimGrid had been given all flows.
class IncrementalNetwork final : public Network {
 public:
  explicit IncrementalNetwork(Bottlenecks platform);

  void start(int id, int route, Bytes bytes) override;
  Bytes cancel(int id) override;
  std::optional<Seconds> share() override;
  void advance(Seconds time, std::vector<int>& ended) override;

 private:
  /// A flow uses its level times `weight` of the link's bandwidth.
  struct Crossing {
    int link = 0;
    double weight = 0;
  };
  struct Flow {
    int id = 0;
    int route = 0;
    std::uint64_t sequence = 0;  // Counts the flows in the order in which they start.
    Bandwidth level;             // The rate, times the penalty if the flow yields.
    int bottleneck = -1;         // It is -1 while the flow is affected.
    int limited_by = -1;         // The bottleneck at the flow's provisional level, while it is affected.
    Bytes left;                  // The bytes that were left at `since`.
    Seconds since;
    Seconds ends;
    Seconds queued;  // The time of its entry in `ends_`, which is never after its end.
    bool is_running = false;
    bool is_affected = false;
  };
  struct Link {
    std::vector<int> flows;
    int limits = 0;  // The number of unaffected flows whose bottleneck this is.
    Bandwidth used;  // What the unaffected flows use.
    // The other members describe the affected flows on the link.
    int affected = 0;
    double weight = 0;
    Bandwidth room;  // What the unaffected flows leave.
    Bandwidth taken;
    Bandwidth top;  // Their highest level.
    bool limits_affected = false;
    bool is_offered = false;  // Whether SimGrid knows the link's room.
  };
  struct End {
    Seconds at;
    int flow = 0;
    bool operator<(const End& other) const { return at > other.at; }
  };

  std::span<const Crossing> crossings_on(int route) const {
    const std::size_t first = platform_.first_crossing[route];
    return std::span(crossings_).subspan(first, platform_.first_crossing[route + 1] - first);
  }
  std::span<const Crossing> crossings_of(const Flow& flow) const { return crossings_on(flow.route); }
  Bandwidth rate_of(const Flow& flow) const {
    return flow.level / (platform_.yields[flow.route] ? yielding_penalty : 1);
  }
  Bytes left_of(const Flow& flow) const {
    return flow.left - Bytes{rate_of(flow).value * (now_ - flow.since).value};
  }

  /// What the other flows leave to a new flow on a route, as of a number of `changes_`.
  struct Spare {
    std::uint64_t changes = 0;
    Bandwidth level;
    int bottleneck = -1;  // It is -1 if the new flow would change the rates of others.
  };

  Spare spare_on(int route) const;
  void enter_guest();
  void release(Flow& flow);
  void remove(int number);
  void affect(int number);
  void affect_limited_by(int link);
  void affect_downstream();
  void split_evenly();
  void leave_simgrid();
  void share_in_simgrid();
  bool find_bottlenecks_of_affected();
  bool affect_neighbours();
  void settle();
  const End* next_end();

  Bottlenecks platform_;
  std::vector<Crossing> crossings_;  // One for each of the platform's.
  std::vector<Link> links_;
  std::vector<Flow> flows_;
  std::vector<int> unused_;   // The entries of `flows_` that hold no running flow.
  std::vector<int> numbers_;  // The index in `flows_` for each id.
  std::uint64_t sequence_ = 0;
  /// The latest flow, or -1, if it took only spare bandwidth and nothing has changed since. The links do not
  /// know of it yet, so a series of collectives on one long route never has to visit them.
  int guest_ = -1;
  std::uint64_t changes_ = 1;  // Counts the changes to the links.
  std::vector<Spare> spares_;  // One for each route.
  Seconds now_;
  std::priority_queue<End> ends_;  // Entries that have been superseded stay here, and are skipped later.

  std::vector<int> changed_;  // Bottlenecks of running flows, on which a flow has started or stopped.
  std::vector<int> started_;
  std::vector<int> affected_;
  std::vector<int> touched_;                 // The links of the affected flows.
  std::vector<int> found_;                   // Scratch space for a list of flows.
  std::unique_ptr<SimGridNetwork> simgrid_;  // It is created when it is first needed.
  std::size_t in_simgrid_ = 0;               // SimGrid has this many of the first affected flows.
};

}  // namespace elsim::engine
