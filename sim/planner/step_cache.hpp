#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/step/step_simulator.hpp"

namespace elsim::planner {

/// On racks as the job would fill them. With fewer replicas than the stated layout, each worker keeps the
/// rack that it has there.
Placement place_in_racks(const JobSpec& spec, const Layout& layout);

/// The step simulators of one scenario, shared by its policies and runs. They are keyed on shape, never on
/// which nodes take part.
class StepCache {
 public:
  /// The spec must outlive the catalog.
  StepCache(const JobSpec& spec, Fidelity fidelity) : spec_(&spec), fidelity_(fidelity) {}

  const JobSpec& spec() const { return *spec_; }
  Fidelity fidelity() const { return fidelity_; }

  StepSimulator& simulator(const Placement& placement, const ReplicationPlan& replication);
  /// The stated layout, or the fastest one with no protection; nothing if none fits.
  const std::optional<Layout>& reference_layout();
  /// Its step with no protection, which all policies are measured against.
  Time reference_step();

 private:
  const JobSpec* spec_;
  Fidelity fidelity_;
  std::map<std::tuple<Layout, std::vector<int>, ReplicationPlan>, StepSimulator> simulators_;
  bool searched_ = false;
  std::optional<Layout> reference_layout_;
};

}  // namespace elsim::planner
