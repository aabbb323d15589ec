#include "cli/layout_arguments.hpp"

#include <fmt/format.h>

#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

const policy::PolicySpec& find_policy(const scenario::Scenario& scenario, const std::string& name) {
  std::vector<std::string> names;
  for (const policy::PolicySpec& policy : scenario.policies) {
    if (policy.name == name) return policy;
    names.push_back(policy.name);
  }
  throw InputError(
      fmt::format("--policy: the scenario has no policy '{}'; {}", name, suggestion(name, names)));
}

}  // namespace

const policy::PolicySpec* named_policy(const Arguments& arguments, const scenario::Scenario& scenario) {
  const std::optional<std::string> name = arguments.value(policy_flag.name);
  return name ? &find_policy(scenario, *name) : nullptr;
}

}  // namespace elsim::cli
