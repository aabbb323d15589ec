// The extension module elsim._core. It runs the same commands as the C++ program.

#include <csignal>
#include <iostream>
#include <sstream>

#include <pybind11/functional.h>
#include <sys/prctl.h>

#include "cli/cli.hpp"
#include "python_policy.hpp"

namespace elsim::python {
namespace {

/// Only a forked child may call it, since it starts SimGrid, which cannot be started twice.
py::tuple call(const std::vector<std::string>& arguments, std::map<std::string, std::string> scenarios,
               const std::map<std::string, py::object>& policies,
               std::function<void(std::size_t, std::size_t)> progress) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  cli::prepare_process();
  for (const auto& [name, policy] : policies)
    prototypes()[name] = std::make_shared<Prototype>(Prototype{policy, py::list(py::make_tuple(py::none()))});
  std::ostringstream out;
  std::ostringstream err;
  const int status = cli::run_cli(arguments, {out, err, std::move(progress), std::move(scenarios)});
  return py::make_tuple(status, py::bytes(out.str()), py::bytes(err.str()));
}

int run_as_program(const std::vector<std::string>& arguments) {
  cli::prepare_process();
  return cli::run_cli(arguments, {std::cout, std::cerr});
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  bind_job(module);
  module.def("call", &call);
  module.def("main", &run_as_program);
  module.attr("version") = ELSIM_VERSION;
}

}  // namespace elsim::python
