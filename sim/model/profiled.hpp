#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/model/gpu.hpp"
#include "sim/model/model.hpp"

namespace elsim::inline model {

/// One operator as it was measured on one GPU of a tp group, tp traffic included.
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

/// The embedding, the operators of one layer, and two closing operators.
struct ProfileTable {
  std::vector<ProfiledOperator> operators;
  std::optional<std::string> failure;  // which of them failed to run, and where that is written
};

struct Profile {
  std::string prefix;                                  // of its files' paths
  std::map<std::pair<int, int>, ProfileTable> tables;  // by micro-batch and tp
};

inline constexpr int closing_operators = 2;

/// A model with one block for each operator, which follows the rules of Aceso (Liu et al., EuroSys 2024).
std::shared_ptr<const Model> profiled_model(int layers, Profile profile, int seq_len, const Gpu& gpu);

}  // namespace elsim::inline model
