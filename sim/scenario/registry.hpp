#pragma once

#include <memory>

#include "sim/policy/policy.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Makes one part of a policy from its section of the scenario, and checks that section's keys.
template <class Decision>
using Factory = std::shared_ptr<const Decision> (*)(const Value& options);

/// The parts that policies can be made of, by the word that names each in a scenario.
struct Registry {
  Choices<Factory<policy::Redundancy>> redundancy_kinds;
  Choices<Factory<policy::Checkpointing>> checkpoint_modes;
  Choices<std::shared_ptr<const policy::Response>> responses;
};

}  // namespace elsim::scenario
