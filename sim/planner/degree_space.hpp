#pragma once

#include <optional>
#include <vector>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// A family, or one that stands for all with its sizes so far, and a time that they are not expected to beat.
struct BoundedDegrees {
  Seconds bound;
  ParallelDegrees degrees;
};

/// Lists the families of a space in three stages, so that only the promising ones need be spelt out.
class DegreeSpace {
 public:
  /// `last_resort` admits tp beyond the intra-node links, and higher ZeRO stages where the space allows.
  DegreeSpace(SearchContext& context, bool last_resort);

  /// Every tp, cp, ep, pp and dp. Where they need more GPUs than there are, some stages are yet to be
  /// narrowed.
  std::vector<BoundedDegrees> grids();
  bool is_last_resort() const { return last_resort_; }
  /// Every narrowing, micro-batch and number of chunks of one of those.
  std::vector<BoundedDegrees> schedules(const ParallelDegrees& grid);
  /// Every ZeRO stage of one of those that has a chance to fit.
  std::vector<BoundedDegrees> shardings(const BoundedDegrees& schedule);
  /// For each tp, cp, ep and pp, the family that needs least memory.
  std::vector<ParallelDegrees> least_memory();
  /// Some shape that the model accepts, if there is one.
  std::optional<PassShape> any_shape();

 private:
  /// The tp, cp and ep of a family, and what one sequence takes through the whole model at best.
  struct Worker {
    ParallelDegrees degrees;
    Seconds per_sequence;
    int least_micro_batch = 1;
  };

  std::vector<int> tp_choices() const;
  std::vector<int> cp_choices(int tp) const;
  std::vector<int> micro_batch_choices(int sequences) const;
  std::vector<int> chunk_choices(int pp) const;
  bool narrows(int pp) const;
  std::vector<Narrowing> trades(const ParallelDegrees& grid) const;
  std::vector<Narrowing> narrowings(const ParallelDegrees& grid) const;
  void add_worker(ParallelDegrees degrees);
  void add_grids(const Worker& worker, std::vector<BoundedDegrees>& grids) const;
  const LayerCosts* fastest_costs(const ParallelDegrees& degrees, int sequences);
  int dp_step(const ParallelDegrees& degrees) const;
  int most_chunks() const;

  SearchContext& context_;
  const Workload& workload_;
  const Pins& pins_;
  bool last_resort_;
  int gpus_;
  int batch_;
  int lowest_zero_;
  int highest_zero_;
  std::vector<Worker> workers_;
};

}  // namespace elsim::planner
