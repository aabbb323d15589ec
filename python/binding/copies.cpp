// Implements `python_copies` (see python_policy.hpp).

#include <fmt/format.h>

#include "python_policy.hpp"

namespace elsim::python {
namespace {

// A GPU has buffers to receive this many copies' gradients.
constexpr int most_gradient_copies = 2;

py::tuple gpu_tuples(const std::vector<Place>& gpus) {
  py::list all;
  for (const Place gpu : gpus) all.append(from_package("Gpu")(gpu.node, gpu.gpu));
  return {all};
}

py::object placement_for(const Placement& placement, const ReplicationPlan& usual) {
  py::list workers;
  for (const Worker& worker : placement.workers()) {
    const auto neighbour = [&](int step) {
      return placement.index(placement.worker_in_lane(
          worker.first_lane, placement.layout().position(worker.stage).neighbour(step)));
    };
    workers.append(from_package("Worker")(placement.index(worker), worker.stage, worker.replica,
                                          gpu_tuples(worker.gpus), neighbour(-1), neighbour(1)));
  }
  py::list copies;
  for (const Copy& copy : usual.copies)
    copies.append(from_package("Copy")(copy.worker, gpu_tuples(copy.holders)));
  return from_package("Placement")(job_layout(placement.workload(), placement.layout()), workers, copies);
}

Copy to_copy(const py::handle& given, const Placement& placement) {
  if (!py::isinstance(given, from_package("Copy")))
    throw std::invalid_argument(py::repr(given).cast<std::string>() + " is no Copy");
  const auto refuse = [&](const char* why) {
    return std::invalid_argument(py::repr(given).cast<std::string>() + ": " + why);
  };
  Copy copy{given.attr("worker").cast<int>(), {}, given.attr("every").cast<std::optional<int>>().value_or(0)};
  if (copy.worker < 0 || copy.worker >= std::ssize(placement.workers()))
    throw refuse("there is no such worker");
  if (copy.every < (given.attr("every").is_none() ? 0 : 1)) throw refuse("`every` must be 1 or more");
  for (const auto& [node, gpu] : given.attr("holders").cast<std::vector<std::pair<int, int>>>()) {
    if (node < 0 || node >= placement.fabric().nodes() || gpu < 0 ||
        gpu >= placement.workload().cluster.gpus_per_node)
      throw refuse("the layout has no such GPU");
    copy.holders.push_back({node, gpu});
  }
  if (copy.holders.empty()) throw refuse("it has no holders");
  if (copy.holders == placement.workers()[copy.worker].gpus)
    throw refuse("a worker cannot hold its own copy");
  return copy;
}

/// Numbers each worker's copies, and gives those without an interval the usual one.
void complete(ReplicationPlan& plan, const Placement& placement) {
  std::ranges::stable_sort(plan.copies, {}, &Copy::worker);
  std::vector<int> counts(placement.workers().size());
  int steps = 0;
  for (Copy& copy : plan.copies) {
    copy.buffer = counts[copy.worker]++;
    if (!plan.sends_gradients()) {
      steps = std::max(steps, std::exchange(copy.every, 1));
    } else if (copy.buffer >= most_gradient_copies) {
      throw std::invalid_argument(
          fmt::format("worker {} has more than two copies of its gradients", copy.worker));
    } else if (!plan.send_every.empty()) {
      const SendEvery& stage = plan.send_every[placement.workers()[copy.worker].stage];
      if (copy.every == 0) copy.every = copy.buffer == 0 ? stage.previous : stage.next;
    }
    copy.every = std::max(copy.every, 1);
  }
  if (steps > 0) plan.every_steps = steps;
}

class PythonCopies final : public policy::Redundancy {
 public:
  PythonCopies(std::shared_ptr<Prototype> prototype, std::shared_ptr<const Redundancy> usual)
      : prototype_(std::move(prototype)), usual_(std::move(usual)) {}

  policy::RedundancyTraits traits() const override { return usual_->traits(); }
  ReplicationPlan replicate(const Placement& placement) const override { return variant(placement, 0); }

  ReplicationPlan variant(const Placement& placement, int number) const override {
    ReplicationPlan plan = usual_->replicate(placement);
    try {
      const py::object copies = prototype_->policy.attr("place_copies")(placement_for(placement, plan),
                                                                        prototype_->variants[number]);
      plan.copies.clear();
      for (const py::handle copy : copies) plan.copies.push_back(to_copy(copy, placement));
      complete(plan, placement);
      // The layout was checked only with the first variant's copies.
      const std::optional<std::string> shortage =
          number == 0 ? std::nullopt
                      : memory_shortage(placement.workload().cluster, memory_by_stage(placement, plan));
      if (shortage) throw std::invalid_argument(*shortage);
    } catch (...) {
      rethrow_with("in place_copies for the variant " +
                   py::repr(prototype_->variants[number]).cast<std::string>());
    }
    return plan;
  }

 private:
  std::shared_ptr<Prototype> prototype_;
  std::shared_ptr<const Redundancy> usual_;
};

}  // namespace

std::shared_ptr<const policy::Redundancy> python_copies(std::shared_ptr<Prototype> prototype,
                                                        std::shared_ptr<const policy::Redundancy> usual) {
  return std::make_shared<PythonCopies>(std::move(prototype), std::move(usual));
}

}  // namespace elsim::python
