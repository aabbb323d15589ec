#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/step/step_simulator.hpp"

namespace elsim::planner {

/// Places a layout in the racks as the job would fill them. If it is the stated layout with fewer replicas,
/// each worker keeps the rack that it has in the stated one.
Placement place_in_racks(const JobSpec& spec, const Layout& layout);

/// The step simulators of one scenario, shared by its policies and runs. They are keyed on the layout, its
/// racks and its copies, and never on which nodes take part.
class StepCache {
 public:
  /// The spec must outlive the cache.
  StepCache(const JobSpec& spec, Fidelity fidelity) : spec_(&spec), fidelity_(fidelity) {}

  const JobSpec& spec() const { return *spec_; }
  Fidelity fidelity() const { return fidelity_; }

  StepSimulator& simulator(const Placement& placement, const ReplicationPlan& replication);
  /// Returns the stated layout, or else the fastest one without redundancy or checkpoints, if any fits.
  const std::optional<Layout>& reference_layout();
  /// Returns the reference layout's step without redundancy, which the goodput of all policies is measured
  /// by.
  Time reference_step();

 private:
  const JobSpec* spec_;
  Fidelity fidelity_;
  std::map<std::tuple<Layout, std::vector<int>, ReplicationPlan>, StepSimulator> simulators_;
  bool searched_ = false;
  std::optional<Layout> reference_layout_;
};

}  // namespace elsim::planner
