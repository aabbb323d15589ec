// Converts events and actions between C++ and Python (see python_policy.hpp).

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "python_policy.hpp"

namespace elsim::python {
namespace {

/// The classes of elsim.policy, in the order of `policy::Event`.
constexpr std::array event_names{"Started",          "FaultDetected", "SparesFailed",     "NodesReady",
                                 "PreemptionNotice", "SpeedChanged",  "ResizeRequested",  "RecoveryStarted",
                                 "RecoveryEnded",    "TimerFired",    "MaintenanceEnded", "NodesPrepared"};
static_assert(event_names.size() == std::variant_size_v<policy::Event>);

py::tuple cost_fields(const policy::RecoveryCost& cost) {
  return py::make_tuple(to_seconds(cost.time.total()).value, cost.steps_lost);
}

template <class Event>
py::tuple fields_of(const Event& event) {
  if constexpr (requires { event.fault; })
    return py::make_tuple(event.nodes, output::word(event.fault));
  else if constexpr (requires { event.nodes; })
    return py::make_tuple(event.nodes);
  else if constexpr (requires { event.planned; })
    return cost_fields(event.planned);
  else if constexpr (requires { event.actual; })
    return cost_fields(event.actual);
  else
    return py::make_tuple();
}

std::vector<int> nodes_in(const py::handle& list, const policy::JobView& job) {
  std::set<int> nodes;
  for (const py::handle item : list) nodes.insert(item.cast<int>());
  const int all = job.workload().cluster.all_nodes();
  if (!nodes.empty() && (*nodes.begin() < 0 || *nodes.rbegin() >= all))
    throw std::invalid_argument(fmt::format("the cluster's nodes are numbered from 0 to {}", all - 1));
  return {nodes.begin(), nodes.end()};
}

policy::Recover to_recover(const py::handle& action, const JobHandle& handle) {
  const policy::JobView& job = handle.view();
  if (!py::isinstance<JobLayout>(action.attr("layout")))
    throw std::invalid_argument("Recover needs a layout, such as job.layout");
  const auto* const cause = std::ranges::find(output::cause_words, action.attr("cause").cast<std::string>());
  if (cause == output::cause_words.end())
    throw std::invalid_argument("Recover has a cause that elsim does not know");
  policy::Recover recover{action.attr("layout").cast<const JobLayout&>().layout,
                          static_cast<policy::Cause>(cause - output::cause_words.begin()),
                          {.avoid = nodes_in(action.attr("avoid"), job)},
                          action.attr("group").cast<bool>() ? policy::Scope::group : policy::Scope::job};
  if (const py::object most = action.attr("most"); !most.is_none()) recover.limits.most = most.cast<int>();
  if (const py::object only = action.attr("only"); !only.is_none()) recover.limits.only = nodes_in(only, job);
  if (const py::object variant = action.attr("variant"); !variant.is_none())
    recover.variant = handle.prototype->number_of(variant);
  if (recover.layout != job.layout() && !job.fits(recover.layout))
    throw std::invalid_argument("the layout of the Recover does not fit in memory");
  if (const int needed = nodes_of(job.workload(), recover.layout); needed > job.available(recover.limits))
    throw std::invalid_argument(fmt::format("the Recover needs {} nodes, and only {} are available", needed,
                                            job.available(recover.limits)));
  return recover;
}

}  // namespace

py::object to_python(const policy::Event& event) {
  return from_package(event_names.at(event.index()))(
      *std::visit([](const auto& each) { return fields_of(each); }, event));
}

py::object to_python(const policy::Action& action, const Workload& workload) {
  if (const auto* recover = std::get_if<policy::Recover>(&action)) {
    const std::optional<int> most = recover->limits.most == policy::NodeLimits{}.most
                                        ? std::nullopt
                                        : std::optional(recover->limits.most);
    return from_package("Recover")(job_layout(workload, recover->layout), output::word(recover->cause), most,
                                   recover->limits.avoid, recover->scope == policy::Scope::group,
                                   py::arg("only") = recover->limits.only);
  }
  if (const auto* timer = std::get_if<policy::SetTimer>(&action))
    return from_package("SetTimer")(timer->after.value);
  if (const auto* prepare = std::get_if<policy::Prepare>(&action))
    return from_package("Prepare")(prepare->nodes, prepare->are_spares);
  return from_package(std::holds_alternative<policy::Suspend>(action) ? "Suspend" : "SaveNow")();
}

policy::Action to_action(const py::handle& action, const JobHandle& handle) {
  const auto is = [&](const char* name) { return py::isinstance(action, from_package(name)); };
  if (is("Recover")) return to_recover(action, handle);
  if (is("Suspend")) return policy::Suspend{};
  if (is("SaveNow")) return policy::SaveNow{};
  if (is("Prepare"))
    return policy::Prepare{nodes_in(action.attr("nodes"), handle.view()),
                           action.attr("are_spares").cast<bool>()};
  if (!is("SetTimer")) throw std::invalid_argument(py::repr(action).cast<std::string>() + " is no action");
  const auto after = action.attr("after_s").cast<double>();
  if (std::isnan(after) || after < 0) throw std::invalid_argument("SetTimer needs a delay of 0 s or more");
  return policy::SetTimer{std::min(Seconds{after}, to_seconds(longest_run))};
}

}  // namespace elsim::python
