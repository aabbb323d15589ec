#pragma once

#include <optional>
#include <vector>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// Parallel degrees, and a step time that their layouts are not expected to beat. If some degrees are not
/// chosen yet, the bound covers all choices for them.
struct BoundedDegrees {
  Seconds bound;
  ParallelDegrees degrees;
};

/// Whether the stages of a pipeline of that length may differ in their tp and dp.
bool has_free_widths(const SearchSpace& space, int pp);
/// A shard group needs at least ZeRO 1.
inline int lowest_zero(const SearchSpace& space) {
  return space.pins.zero.value_or(space.options.shard_group > 0 ? 1 : 0);
}

/// Enumerates the ParallelDegrees of a search space in three levels (`grids`, `schedules`, `shardings`), so
/// that the search has to expand only the promising ones.
class DegreeSpace {
 public:
  /// With `last_resort`, tp groups may extend beyond an NVLink domain, and the ZeRO stage may exceed its pin
  /// if the search space allows that.
  DegreeSpace(SearchContext& context, bool last_resort);

  /// Returns the useful combinations of tp, cp, ep, pp and dp. A combination may need more GPUs than there
  /// are; `schedules` then narrows some of its stages.
  std::vector<BoundedDegrees> grids();
  bool is_last_resort() const { return last_resort_; }
  /// Expands one result of `grids` with every choice of narrowing, micro-batch size and number of chunks.
  std::vector<BoundedDegrees> schedules(const ParallelDegrees& grid);
  /// Expands one result of `schedules` with every ZeRO stage that may fit in memory.
  std::vector<BoundedDegrees> shardings(const BoundedDegrees& schedule);
  /// Returns, for each combination of tp, cp, ep and pp, the degrees that need the least memory.
  std::vector<ParallelDegrees> least_memory();
  /// Returns any pass shape that the model accepts, or nothing if there is none.
  std::optional<PassShape> any_shape();

 private:
  /// One choice of tp, cp and ep, with its best time for one sequence through the whole model.
  struct Worker {
    ParallelDegrees degrees;
    Seconds per_sequence;
    int least_micro_batch = 1;
  };

  std::vector<int> tp_choices() const;
  std::vector<int> etp_choices(int tp, int cp) const;
  std::vector<int> cp_choices(int tp) const;
  std::vector<int> micro_batch_choices(int sequences) const;
  std::vector<int> chunk_choices(int pp) const;

  std::vector<Narrowing> dp_for_tp_swaps(const ParallelDegrees& grid) const;
  std::vector<Narrowing> narrowings(const ParallelDegrees& grid) const;
  void add_worker(ParallelDegrees degrees);
  void add_grids(const Worker& worker, std::vector<BoundedDegrees>& grids) const;
  const LayerCosts* fastest_costs(const ParallelDegrees& degrees, int sequences);
  int dp_step(const ParallelDegrees& degrees) const;
  int most_chunks() const;

  SearchContext& context_;
  bool last_resort_;
  const Workload& workload_ = context_.workload;
  const Pins& pins_ = context_.space.pins;
  int gpus_ = context_.gpus();
  int batch_ = workload_.training.global_batch;
  int lowest_zero_ = lowest_zero(context_.space);
  int highest_zero_ = last_resort_ && context_.space.raises_zero ? 3 : pins_.zero.value_or(3);
  std::vector<Worker> workers_;
};

}  // namespace elsim::planner
