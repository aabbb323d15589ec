#include "python_policy.hpp"

#include <fmt/format.h>

#include "sim/scenario/registry.hpp"

namespace elsim::python {
namespace {

class PythonPolicy final : public policy::Policy {
 public:
  PythonPolicy(std::shared_ptr<Prototype> prototype, std::unique_ptr<Policy> usual)
      : prototype_(std::move(prototype)), usual_(std::move(usual)) {}

  policy::Actions react(const policy::Events& events, const policy::JobView& job) override {
    held_.insert(held_.end(), events.begin(), events.end());
    py::list told;
    for (const policy::Event& event : events) told.append(to_python(event));
    std::optional<policy::Actions> usual;
    const auto ask_usual = [&] {
      return usual ? *usual : usual.emplace(usual_->react(std::exchange(held_, {}), job));
    };
    const auto handle = std::make_shared<JobHandle>(JobHandle{&job, prototype_.get(), ask_usual});
    try {
      if (!react_) react_ = py::module_::import("copy").attr("deepcopy")(prototype_->policy).attr("react");
      policy::Actions actions = to_actions(react_(told, handle), *handle);
      *handle = {};
      follows_usual_ = usual && actions.size() == usual->size();
      return actions;
    } catch (...) {
      *handle = {};
      rethrow_with(fmt::format("at {:g} s, in answer to {}", to_seconds(job.progress().now).value,
                               py::repr(told).cast<std::string>()));
    }
  }

  std::optional<std::string> dead_end(int nodes, const policy::JobView& job) const override {
    return follows_usual_ ? usual_->dead_end(nodes, job) : std::nullopt;
  }

 private:
  static policy::Actions to_actions(const py::object& answer, const JobHandle& handle) {
    policy::Actions actions;

    if (!py::isinstance<py::iterable>(answer))
      throw std::invalid_argument("react must return a list of actions");
    for (const py::handle action : answer) actions.push_back(to_action(action, handle));
    const auto stops = [](const policy::Action& action) {
      return std::holds_alternative<policy::Recover>(action) ||
             std::holds_alternative<policy::Suspend>(action);
    };
    if (std::ranges::count_if(actions, stops) > 1)
      throw std::invalid_argument("an answer can have only one Recover or Suspend");
    return actions;
  }

  std::shared_ptr<Prototype> prototype_;
  std::unique_ptr<Policy> usual_;  // the built-in response, which gets its events when `Job.usual` is called
  policy::Events held_;
  py::object react_;  // the method of this run's own copy of the policy
  bool follows_usual_ = false;
};

policy::PolicyFactory with_python(const scenario::Value& value, policy::PolicySpec& spec) {
  const auto found = prototypes().find(value.text());
  if (found == prototypes().end())
    value.fail("a scenario cannot name code to run; pass the policy's class among `policies`");
  const std::shared_ptr<Prototype> prototype = found->second;
  if (from_package("places_copies")(prototype->policy).cast<bool>()) {
    const policy::RedundancyTraits traits = spec.redundancy->traits();
    if (!traits.keeps_copies || traits.wants_best_interval)
      value.fail("place_copies needs a redundancy that keeps copies, and a send_every other than best");
    spec.redundancy = python_copies(prototype, spec.redundancy);
  }
  return [prototype, usual = spec.make] { return std::make_unique<PythonPolicy>(prototype, usual()); };
}

// The C++ program does not link this file, and so has no such key.
const scenario::Registration python_key(scenario::Modifier{
    .key = {"python", scenario::Format::text, scenario::unset, "A policy that was passed from Python."},
    .rank = 1000,
    .wrap = with_python});

}  // namespace

int Prototype::number_of(const py::handle& variant) {
  if (!variants.contains(variant)) variants.append(py::module_::import("copy").attr("deepcopy")(variant));
  return variants.attr("index")(variant).cast<int>();
}

std::map<std::string, std::shared_ptr<Prototype>>& prototypes() {
  static std::map<std::string, std::shared_ptr<Prototype>> all;
  return all;
}

void rethrow_with(const std::string& context) {
  try {
    throw;
  } catch (const py::error_already_set& error) {
    const py::object trace = error.trace() ? py::object(error.trace()) : py::none();
    const py::object lines =
        py::module_::import("traceback").attr("format_exception")(error.type(), error.value(), trace);
    throw std::runtime_error(
        fmt::format("{}:\n{}", context, py::str("").attr("join")(lines).cast<std::string>()));
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", context, error.what()));
  }
}

}  // namespace elsim::python
