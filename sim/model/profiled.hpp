#pragma once

// A model built from per-operator measurements in Aceso's profile format.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/model/gpu.hpp"
#include "sim/model/model.hpp"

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
};

/// The measurements for one micro-batch size and tp. The rows are the embedding, the operators of one layer,
/// and the closing operators.
struct ProfileTable {
  std::vector<ProfiledOperator> operators;
  std::optional<std::string> failure;  // If an operator failed to run, a message that says which and where.
};

struct Profile {
  std::string prefix;                                  // Common prefix of the profile's file paths.
  std::map<std::pair<int, int>, ProfileTable> tables;  // Keyed by micro-batch size and tp.
};

/// Number of operators after the last layer: the final layer norm and the post-processing.
inline constexpr int closing_operators = 2;

/// Returns a model with one block per operator. It follows the rules of Aceso (Liu et al., EuroSys 2024).
std::shared_ptr<const Model> profiled_model(int layers, Profile profile, int seq_len, const Gpu& gpu);

}  // namespace elsim::inline model
