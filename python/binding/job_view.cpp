// Binds `Job` and `Layout`, which python/elsim/_core.pyi documents.

#include "analysis/output/words.hpp"
#include "python_policy.hpp"

namespace elsim::python {
namespace {

void bind_layout(py::module_& module) {
  py::class_<JobLayout>(module, "Layout")
      .def_readonly("nodes", &JobLayout::nodes)
      .def_property_readonly("tp", [](const JobLayout& self) { return self.layout.grid().tp; })
      .def_property_readonly("pp", [](const JobLayout& self) { return self.layout.grid().pp; })
      .def_property_readonly("dp", [](const JobLayout& self) { return self.layout.grid().dp; })
      .def_property_readonly("microbatches", [](const JobLayout& self) { return self.layout.microbatches(); })
      .def(
          "__eq__", [](const JobLayout& self, const JobLayout& other) { return self.layout == other.layout; },
          py::is_operator())
      .def("__deepcopy__", [](const JobLayout& self, const py::handle& /*memo*/) { return self; })
      .def("__repr__", [](const JobLayout& self) { return "<" + output::describe(self.layout) + ">"; });
}

JobLayout wrapped(const JobHandle& job, const Layout& layout) {
  return job_layout(job.view().workload(), layout);
}

int checked_nodes(const JobHandle& job, int nodes) {
  if (nodes < 0 || nodes > job.view().workload().cluster.all_nodes())
    throw py::value_error("the cluster does not have that many nodes");
  return nodes;
}

void bind_state(py::class_<JobHandle, std::shared_ptr<JobHandle>>& job) {
  static constexpr std::array states{"starting", "training", "stopped"};
  job.def_property_readonly("state",
                            [](const JobHandle& self) {
                              return states.at(static_cast<std::size_t>(self.view().progress().state));
                            })
      .def_property_readonly(
          "now_s", [](const JobHandle& self) { return to_seconds(self.view().progress().now).value; })
      .def_property_readonly("step", [](const JobHandle& self) { return self.view().progress().step; })
      .def_property_readonly("step_s", [](const JobHandle& self) { return self.view().present_step().value; })
      .def_property_readonly("layout",
                             [](const JobHandle& self) { return wrapped(self, self.view().layout()); })
      .def_property_readonly("first_layout",
                             [](const JobHandle& self) { return wrapped(self, self.view().first_layout()); })
      .def_property_readonly("nodes", [](const JobHandle& self) { return self.view().nodes(); })
      .def_property_readonly("wanted_nodes", [](const JobHandle& self) { return self.view().wanted_nodes(); })
      .def_property_readonly("warned_nodes", [](const JobHandle& self) { return self.view().warned_nodes(); })
      .def_property_readonly("slow_nodes", [](const JobHandle& self) {
        py::dict speeds;
        for (const auto& [node, speed] : self.view().slow_nodes())
          speeds[py::int_(node)] = py::make_tuple(speed.compute, speed.links);
        return speeds;
      });
}

}  // namespace

const policy::JobView& JobHandle::view() const {
  if (job == nullptr) throw std::runtime_error("a job can be used only during the call of react that got it");
  return *job;
}

void bind_job(py::module_& module) {
  bind_layout(module);
  py::class_<JobHandle, std::shared_ptr<JobHandle>> job(module, "Job");
  bind_state(job);
  job.def("is_up",
          [](const JobHandle& self, int node) {
            return node >= 0 && node < self.view().workload().cluster.all_nodes() && self.view().is_up(node);
          })
      .def(
          "available",
          [](const JobHandle& self, const std::vector<int>& avoid) {
            std::set<int> sorted;
            for (const int node : avoid) sorted.insert(checked_nodes(self, node + 1) - 1);
            sorted.erase(-1);
            return self.view().available({.avoid = {sorted.begin(), sorted.end()}});
          },
          py::arg("avoid") = std::vector<int>())
      .def("step_time_s", [](const JobHandle& self,
                             const JobLayout& layout) { return self.view().step_time(layout.layout).value; })
      .def("fastest",
           [](const JobHandle& self, int nodes) {
             const std::optional<Layout> layout = self.view().fastest(checked_nodes(self, nodes));
             return layout ? std::optional(wrapped(self, *layout)) : std::nullopt;
           })
      .def("nearby",
           [](const JobHandle& self, int nodes) {
             std::vector<JobLayout> all;
             for (const Layout& layout : self.view().nearby(checked_nodes(self, nodes)))
               all.push_back(wrapped(self, layout));
             return all;
           })
      .def("estimate",
           [](const JobHandle& self, const py::handle& recover) {
             const auto [cost, step] =
                 self.view().estimate(std::get<policy::Recover>(to_action(recover, self)));
             return from_package("Estimate")(to_seconds(cost.time.total()).value, cost.steps_lost,
                                             step.value);
           })
      .def("usual", [](const JobHandle& self) {
        const Workload& workload = self.view().workload();
        py::list actions;
        for (const policy::Action& action : self.usual()) actions.append(to_python(action, workload));
        return actions;
      });
}

}  // namespace elsim::python
