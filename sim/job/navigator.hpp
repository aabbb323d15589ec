#pragma once

#include "sim/faults/failure_rates.hpp"
#include "sim/job/course.hpp"
#include "sim/job/outcome.hpp"

namespace elsim::job {

/// Where the job stands when its response is asked.
struct Bearings {
  const Configuration* configuration = nullptr;  // null before the job has started
  const state::StateStore* store = nullptr;      // null while it trains, and all its state is on its GPUs
  std::optional<Seconds> left;                   // of a run that ends at a set time
  state::Version reached = 0;                    // before any going back
  state::Version last = 0;                       // of a run that does not
};

/// Asks the policy which layout the job should be in, and tells it what it may know.
class Navigator {
 public:
  /// All must outlive the navigator.
  Navigator(PlanCache& plans, const faults::FaultInjector& injector, Allocation& allocation);

  /// Why a job that is training should stop at the step's end, if it should.
  std::optional<Cause> planned_change(const Bearings& bearings);
  /// Whether the job has been resized to too few nodes for any layout, its present one included.
  bool suspends(const Bearings& bearings) { return allocation_->has_too_many() && !home(bearings); }
  /// The layout to go on in; nothing if the job has to wait.
  std::optional<Layout> next_layout(const Bearings& bearings);
  /// Why no node that can still return would end the wait, if none would.
  std::optional<std::string> dead_end(const Bearings& bearings);
  /// What has been decided no longer holds.
  void reconsider() { decided_.reset(); }

 private:
  class View;

  const std::optional<Layout>& home(const Bearings& bearings);
  std::optional<Layout> layout_with(int available, const Bearings& bearings);
  std::optional<Layout> choose(const Bearings& bearings);
  bool pays(const Layout& layout, const Bearings& bearings, int before) const;

  PlanCache* plans_;
  const faults::FaultInjector* injector_;
  Allocation* allocation_;
  std::optional<faults::FailureRates> rates_;
  int resized_to_ = 0;
  std::optional<Layout> resized_home_;
  int settled_;  // with so many nodes the job has decided, and only more are a reason to think again
  std::optional<std::pair<Cause, std::optional<Layout>>> decided_;
};

}  // namespace elsim::job
