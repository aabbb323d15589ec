// Runs a policy that is written in Python behind the same interface as the built-in ones.
// python/elsim/policy.py defines the events, the actions and the copies.

#pragma once

#include <map>
#include <memory>
#include <string>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "sim/policy/policy.hpp"

namespace elsim::python {

namespace py = pybind11;

/// Returns one of the classes or functions of elsim.policy.
inline py::object from_package(const char* name) {
  static const py::handle package = py::module_::import("elsim.policy").release();
  return package.attr(name);
}

/// One policy object that the caller has passed, and the variants of copies that its runs have asked for.
struct Prototype {
  py::object policy;
  py::list variants;  // Their numbers are their places in this list, in which the first is None.

  int number_of(const py::handle& variant);
};

/// The policies of the present command, by the names that its scenario has for them. Only these can ever run.
std::map<std::string, std::shared_ptr<Prototype>>& prototypes();

/// A layout, with its workload to count the nodes by.
struct JobLayout {
  Layout layout;
  int nodes = 0;
};
inline JobLayout job_layout(const Workload& workload, const Layout& layout) {
  return {layout, nodes_of(workload, layout)};
}

/// What Python sees of a job during one call of `react`.
struct JobHandle {
  const policy::JobView* job = nullptr;  // null once the call is over
  Prototype* prototype = nullptr;
  std::function<policy::Actions()> usual;

  const policy::JobView& view() const;
};
void bind_job(py::module_& module);

py::object to_python(const policy::Event& event);
py::object to_python(const policy::Action& action, const Workload& workload);
/// Converts an action, and throws if the job could not carry it out.
policy::Action to_action(const py::handle& action, const JobHandle& handle);

/// Returns the redundancy that the policy's `place_copies` makes of the usual one.
std::shared_ptr<const policy::Redundancy> python_copies(std::shared_ptr<Prototype> prototype,
                                                        std::shared_ptr<const policy::Redundancy> usual);

/// Throws the exception that is being handled again, with the context and any traceback in its message.
[[noreturn]] void rethrow_with(const std::string& context);

}  // namespace elsim::python
