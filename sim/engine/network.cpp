// This is the only file that includes SimGrid. Three choices keep its results correct and repeatable:
//
// - Routes have no latency. When flows that share their first link leave SimGrid's latency phase at the same
//   instant, its default solver ignores the other links of all but one flow. Engine therefore simulates
//   latency with a timer.
// - The network model uses full updates rather than lazy ones, so it sees only durations, never clock times.
// - We advance that model ourselves, so SimGrid's clock, which cannot be reset, stays at 0. A simulation
//   therefore gives bit-identical results whatever ran before it.

#include "sim/engine/network.hpp"

#include <csignal>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>
#include <xbt/log.h>

namespace elsim::engine {

namespace routing = simgrid::kernel::routing;
namespace resource = simgrid::kernel::resource;
namespace s4u = simgrid::s4u;

constexpr const char* precision_setting =
    SIMGRID_VERSION >= 33400 ? "precision/work-amount:1e-9" : "maxmin/precision:1e-9";

using LinkList = std::vector<resource::StandardLinkImpl*>;

/// A flat SimGrid zone in which a new flow takes the links last passed to `route_next_over`.
class Zone final : public routing::NetZoneImpl {
 public:
  explicit Zone(const std::string& name) : NetZoneImpl(name) {}
  void route_next_over(const LinkList& links) { next_ = &links; }

#if SIMGRID_VERSION >= 40000
  /// SimGrid 4 makes a root zone of its own, and has renamed these functions.
  void attach_to(s4u::Engine& engine) { set_parent(engine.get_netzone_root()->get_impl()); }
  s4u::Host* new_host(const std::string& name) { return add_host(name, {1.0}); }
  s4u::Link* new_link(const std::string& name) { return add_link(name, {1.0}); }
#else
  /// In SimGrid 3, the first zone becomes the root by itself.
  void attach_to(s4u::Engine& /*engine*/) {}
  s4u::Host* new_host(const std::string& name) { return create_host(name, {1.0}); }
  s4u::Link* new_link(const std::string& name) { return create_link(name, {1.0}); }
#endif

 protected:
  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/,
                       routing::Route* into, double* /*latency*/) override {
    into->link_list_ = *next_;
  }

 private:
  const LinkList* next_ = nullptr;
};

/// The process's single SimGrid instance, which is never destroyed.
class SimGrid {
 public:
  static SimGrid& instance() {
    static auto* const only = new SimGrid;
    return *only;
  }

  resource::Model& model() { return *model_; }

  /// Returns a link with the given bandwidth, from a pool that grows as needed and that each Network reuses.
  s4u::Link* link(std::size_t index, Bandwidth bandwidth) {
    while (links_.size() <= index) {
      links_.push_back(pool_->new_link(std::to_string(links_.size()))->seal());
    }
    return links_[index]->set_bandwidth(bandwidth.value);
  }

  s4u::CommPtr send(const LinkList& route) {
    zone_->route_next_over(route);
    return s4u::Comm::sendto_async(from_, to_, 1);
  }

  /// Frees the flows that were cancelled, without moving the clock.
  void collect() { engine_->run_until(0); }

  bool in_use = false;

 private:
  SimGrid() {
    xbt_log_control_set("xbt_cfg.thres:warning");
    // SimGrid installs its own handlers for SIGINT, SIGSEGV and SIGBUS, so undo that after creating it.
    const auto on_interrupt = std::signal(SIGINT, SIG_DFL);
    engine_ = std::make_unique<s4u::Engine>("elsim");
    std::signal(SIGINT, on_interrupt);
    std::signal(SIGSEGV, SIG_DFL);
    std::signal(SIGBUS, SIG_DFL);
    for (const char* setting :
         {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0", "network/optim:Full",
          "network/maxmin-selective-update:yes", precision_setting}) {
      s4u::Engine::set_config(setting);
    }

    zone_ = new Zone("cluster");  // SimGrid owns the zone.
    zone_->attach_to(*engine_);
    from_ = zone_->new_host("from");
    to_ = zone_->new_host("to");
    // The first `collect` seals the root zone, so links are created in a separate zone.
    pool_ = std::make_unique<Zone>("links");
    pool_->set_network_model(zone_->get_network_model());
    for (resource::Model* model : engine_->get_all_models()) {
      if (model->get_name().starts_with("Network")) model_ = model;
    }
    if (model_ == nullptr) throw std::runtime_error("this SimGrid has no network model that elsim knows");
    collect();
  }

  std::unique_ptr<s4u::Engine> engine_;
  Zone* zone_ = nullptr;
  std::unique_ptr<Zone> pool_;
  s4u::Host* from_ = nullptr;
  s4u::Host* to_ = nullptr;
  resource::Model* model_ = nullptr;
  std::vector<s4u::Link*> links_;
};

/// The SimGrid flows of one Network. Creating a flow costs more than simulating it, so a flow that has ended
/// is parked and reused for the next send on its route.
struct SimGridNetwork::Flows {
  struct Flow {
    s4u::CommPtr comm;  // Must stay alive until `collect` has run. It is null if the flow owns its action.
    resource::Action* action = nullptr;
    int route = 0;
    int id = 0;
  };

  SimGrid& simgrid = SimGrid::instance();
  std::vector<LinkList> routes;
  std::vector<bool> yields;
  std::deque<Flow> all;
  std::vector<std::vector<Flow*>> parked;  // The reusable flows of each route.
  std::vector<Flow*> with_comm;
  std::vector<Flow*> by_id;
  std::unordered_map<const resource::Action*, Flow*> by_action;

  Flow& make(int route) {
    s4u::CommPtr comm = simgrid.send(routes[route]);
    resource::Action* action = &simgrid.model().get_started_action_set()->back();
    action->set_bound(-1);  // SimGrid has capped the rate at the links' present bandwidth, which may change.
    if (yields[route]) action->set_sharing_penalty(yielding_penalty);
    return *with_comm.emplace_back(by_action[action] =
                                       &all.emplace_back(Flow{std::move(comm), action, route}));
  }

  /// SimGrid 3 scans a list of all communications whenever one ends, so ending n of them takes time in n
  /// squared. Once there are many, the flows therefore keep only the actions of theirs. All flows must be
  /// parked.
  void shed_comms() {
    if (with_comm.size() < many_flows) return;
    for (Flow* flow : with_comm) {
      flow->action->ref();
      flow->comm->cancel();
    }
    simgrid.collect();
    for (Flow* flow : std::exchange(with_comm, {})) {
      flow->comm.reset();
      simgrid.model().get_failed_action_set()->push_back(*flow->action);  // `collect` took it out.
      flow->action->set_state(resource::Action::State::IGNORED);
    }
  }

  Flow& unpark(int route) {
    Flow& flow = *parked[route].back();
    parked[route].pop_back();
    flow.action->set_state(resource::Action::State::STARTED);
    flow.action->resume();
    // Unlike `resume`, `set_bound` notifies the solver of all the flow's links.
    flow.action->set_bound(flow.action->get_bound());
    return flow;
  }

  void park(Flow& flow) {
    flow.action->suspend();
    flow.action->set_state(resource::Action::State::IGNORED);
    parked[flow.route].push_back(&flow);
  }
};

SimGridNetwork::SimGridNetwork(const Bottlenecks& platform) : flows_(std::make_unique<Flows>()) {
  SimGrid& simgrid = flows_->simgrid;
  if (simgrid.in_use) throw std::logic_error("two networks at once");
  simgrid.in_use = true;
  LinkList links;
  for (const Bandwidth bandwidth : platform.links)
    links.push_back(simgrid.link(links.size(), bandwidth)->get_impl());
  for (int route = 0; route < platform.routes(); ++route) {
    LinkList& list = flows_->routes.emplace_back();
    for (const auto [link, shares] : platform.crossings_of(route))
      list.insert(list.end(), shares, links[link]);
  }
  flows_->yields = platform.yields;
  flows_->parked.resize(platform.routes());
}

SimGridNetwork::~SimGridNetwork() {
  for (const Flows::Flow& flow : flows_->all) {
    if (flow.comm) {
      flow.comm->cancel();
    } else {
      flow.action->unref();
    }
  }
  flows_->simgrid.collect();
  share();  // Flushes the solver's pending changes, so that they cannot affect the next Network.
  flows_->simgrid.in_use = false;
}

void SimGridNetwork::start(int id, int route, Bytes bytes) {
  Flows::Flow& flow = flows_->parked[route].empty() ? flows_->make(route) : flows_->unpark(route);
  flow.action->set_remains(bytes.value);
  flow.id = id;
  if (id >= std::ssize(flows_->by_id)) flows_->by_id.resize(id + 1);
  flows_->by_id[id] = &flow;
}

Bytes SimGridNetwork::cancel(int id) {
  Flows::Flow& flow = *flows_->by_id[id];
  flows_->park(flow);
  return {flow.action->get_remains_no_update()};
}

std::optional<Seconds> SimGridNetwork::share() {
  const double next = flows_->simgrid.model().next_occurring_event(0);
  return next < 0 ? std::nullopt : std::optional(Seconds{next});
}

void SimGridNetwork::reserve(const std::vector<int>& routes) {
  for (const int route : routes) {
    if (routes.size() >= many_flows && flows_->parked[route].empty()) flows_->park(flows_->make(route));
    flows_->shed_comms();
  }
}

void SimGridNetwork::set_bandwidth(int link, Bandwidth bandwidth) { flows_->simgrid.link(link, bandwidth); }

Bandwidth SimGridNetwork::rate(int id) const { return {flows_->by_id[id]->action->get_rate()}; }

void SimGridNetwork::advance(Seconds time, std::vector<int>& ended) {
  resource::Model& model = flows_->simgrid.model();
  model.update_actions_state(0, time.value);
  for (const auto& finished = *model.get_finished_action_set(); !finished.empty();) {
    Flows::Flow& flow = *flows_->by_action.at(&finished.front());
    ended.push_back(flow.id);
    flows_->park(flow);
  }
}

}  // namespace elsim::engine
