#include "sim/model/profile_tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include "sim/base/lists.hpp"

namespace elsim::inline model {
namespace {

/// How the GPUs of a tp group share a tensor.
enum class Split : std::uint8_t { whole, by_hidden, by_heads };

struct OperatorSplits {
  std::string_view name;
  Split input;
  Split output;
  bool has_second_algorithm = false;  // It exchanges the splits of the input and the output.
};

/// Every other operator takes and gives a whole tensor.
constexpr std::array<OperatorSplits, 9> operator_splits{{
    {"enc-attention-qkv", Split::whole, Split::by_hidden, true},
    {"enc-attention-score", Split::by_hidden, Split::by_heads},
    {"enc-attention-softmax", Split::by_heads, Split::by_heads},
    {"enc-attention-dropout", Split::by_heads, Split::by_heads},
    {"enc-attention-context", Split::by_heads, Split::by_hidden},
    {"enc-attention-dense", Split::by_hidden, Split::whole, true},
    {"enc-MLP-GEMM-1", Split::whole, Split::by_hidden, true},
    {"enc-MLP-gelu", Split::by_hidden, Split::by_hidden},
    {"enc-MLP-GEMM-2", Split::by_hidden, Split::whole, true},
}};

/// The number of GPUs that hold each piece of a tensor, and the number of pieces along each of its axes.
struct Distribution {
  int copies = 1;
  std::array<int, 3> pieces{1, 1, 1};
};

Distribution distribution_of(const RunningOperator& op, bool of_input) {
  const auto* const known = std::ranges::find(operator_splits, op.measured->name, &OperatorSplits::name);
  Split split = Split::whole;
  if (known != operator_splits.end())
    split = of_input != (known->has_second_algorithm && op.key.algorithm == 1) ? known->input : known->output;
  if (split == Split::whole) return {op.key.tp, {1, op.replicas, 1}};
  if (split == Split::by_hidden) return {1, {1, op.replicas, op.key.tp}};
  return {1, {op.replicas, op.key.tp, 1}};
}

/// The tables list sizes in whole MiB, rounded down. Any other size is scaled from the nearest one.
Seconds time_of(const Profile& profile, Resharding collective, int gpus, Bytes input) {
  const auto table = profile.collectives.find({collective, gpus});
  if (table == profile.collectives.end())
    return input * (gpus - 1) / (collective == Resharding::all_gather ? 1 : gpus) / profile.links;
  const double size = std::nearbyint(input.value / (1 << 20));
  const auto& [nearest, time] = *std::ranges::min_element(
      table->second, {}, [&](const auto& entry) { return std::abs(entry.first - (size - 0.25)); });
  return std::abs(nearest - size) <= 1 ? time : time * size / std::max(nearest, 1.0);
}

}  // namespace

std::string Profile::file_of(ProfileKey key) const {
  return fmt::format("{}_mbs{}_tp{}_algo{}.csv", prefix, key.sequences, key.tp, key.algorithm);
}

/// Cutting a tensor up is free, and its gradient is then gathered. Gathering is the reverse. Moving the cuts
/// from one axis to another takes an all-to-all in both passes.
ReshardingTime resharding_time(const Profile& profile, const RunningOperator& from,
                               const RunningOperator& to) {
  const Distribution has = distribution_of(from, false);
  const Distribution needs = distribution_of(to, true);
  const Bytes size = to.measured->input;
  if (has.copies > needs.copies)
    return {.backward = time_of(profile, Resharding::all_gather, has.copies / needs.copies, size)};
  for (std::size_t axis = 0; axis < has.pieces.size(); ++axis) {
    if (has.pieces[axis] <= needs.pieces[axis]) continue;
    const int gpus = divide_up(has.pieces[axis], needs.pieces[axis]);
    if (has.copies < needs.copies) return {.forward = time_of(profile, Resharding::all_gather, gpus, size)};
    const Seconds each = time_of(profile, Resharding::all_to_all, gpus, size);
    return {each, each};
  }
  return {};
}

}  // namespace elsim::inline model
