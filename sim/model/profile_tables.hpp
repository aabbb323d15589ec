#pragma once

// Per-operator measurements in the format of Aceso (Liu et al., EuroSys 2024).

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.hpp"

namespace elsim::inline model {

/// The measurements of one operator on one GPU of a tp group. The times include tp traffic.
struct ProfiledOperator {
  std::string name;
  Seconds forward;
  Seconds backward;
  Bytes input;
  Bytes output;
  Bytes weights;
  Bytes activations;
  Bytes forward_reserved;
  Bytes backward_reserved;
  std::optional<std::string> failure;  // If the operator failed to run, a message that says where.
};

/// The conditions under which a table of operators was measured.
struct ProfileKey {
  int sequences = 1;
  int tp = 1;
  int algorithm = 0;

  friend auto operator<=>(const ProfileKey&, const ProfileKey&) = default;
};

/// The collectives that change how a tensor is split between two operators.
enum class Resharding : std::uint8_t { all_gather, all_to_all };

struct Profile {
  std::string prefix;  // The common prefix of the tables' paths.
  std::map<ProfileKey, std::vector<ProfiledOperator>> tables;
  std::vector<int> rows;          // The row of the tables that describes each block of the model.
  std::vector<int> layer_starts;  // The first block of each layer, and of the head.
  Bytes weight{2};                // The size of one weight in the tables.
  bool sums_reserves = true;      // Whether the forward and the backward reserve add up.
  /// The measured times of each collective on each number of GPUs, by the size of a GPU's input in MiB.
  std::map<std::pair<Resharding, int>, std::map<double, Seconds>> collectives;
  Bandwidth links;  // The rate of the collectives that were not measured.

  std::string file_of(ProfileKey key) const;
};

/// One operator as it runs on the GPUs of a tp group of `key.tp`, beside `replicas` - 1 other such groups.
struct RunningOperator {
  const ProfiledOperator* measured = nullptr;
  ProfileKey key;
  int replicas = 1;
};

struct ReshardingTime {
  Seconds forward;
  Seconds backward;
};
/// Returns the time to turn the output of one operator into the input that the next one needs.
ReshardingTime resharding_time(const Profile& profile, const RunningOperator& from,
                               const RunningOperator& to);

}  // namespace elsim::inline model
