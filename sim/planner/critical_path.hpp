#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "sim/layout/schedule.hpp"

namespace elsim::planner {

/// The times of one model chunk for one micro-batch.
struct ChunkTimes {
  std::array<Seconds, 3> pass;          // Time of each pass, indexed by `Pass::Kind`.
  std::array<Seconds, 3> send;          // Time to send each pass's output to the neighbouring stage.
  std::array<bool, 3> leaves_domain{};  // Whether that send goes through the NICs.
  Seconds gather;                       // Time to all-gather the chunk's weights, which overlaps computation.
  Seconds reduce;                       // Time to reduce the chunk's gradients, which overlaps computation.
  /// Fraction of `gather` and `reduce` that cannot be hidden: that of one bucket, or of the embedding.
  double first_segment = 1;
  /// Number of buckets in which the chunk is gathered and reduced.
  double segments = 1;
  double last_share = 1;  // Size of the last micro-batch, as a fraction of a full one.
};

/// A stage's sends of gradients to the holders of its copies, apart from the last of a step.
struct StageSends {
  int every = 0;  // Micro-batches between the sends, or 0 if there are none.
  int holders = 0;
  Seconds time;           // Time of one send to all holders, with the NICs to itself.
  bool meets_dp = false;  // Whether the stage's dp traffic goes through the NICs too.
};

/// The input of CriticalPath: a pipeline's schedule and the times of its chunks.
struct PipelineTimes {
  int stages = 1;
  ParallelOptions options;
  std::vector<ChunkTimes> chunks;  // The chunks, in the order in which a micro-batch visits them.
  std::vector<StageSends> sends;   // One entry for each stage.
  int microbatches = 1;
  double interference = 0;  // Fraction of a transfer's time that overlapping computation loses.
};

/// Computes the longest path through a pipeline schedule. Transfers compete for a link only with their own
/// stage's sends of gradients.
class CriticalPath {
 public:
  /// Returns the time at which each stage has finished its passes, and the reductions and sends of gradients
  /// that overlap them. The result is valid until the next call.
  const std::vector<Seconds>& ends(const PipelineTimes& times);
  /// Returns the number of passes evaluated so far, which the search uses to limit its effort.
  double work() const { return work_; }

 private:
  /// One pass on one stage; this is not a training step.
  struct Step {
    Pass pass;
    int stage = 0;
    int after = 0;  // The Step whose output this one needs, counted from 1, or 0 if there is none.
  };
  /// The times at which one stage's computation, activation sends, dp collectives and gradient sends next
  /// become free.
  struct Clocks {
    Seconds compute;
    Seconds sends;
    Seconds dp;
    Seconds copies;
    Seconds beside;  // Length of the dp traffic that overlaps the start of the next pass.

    Seconds share_nics(Seconds alone, Seconds start, int holders);
  };

  static std::vector<Step> in_order(const PipelineTimes& times, int microbatches);
  static Seconds run(const PipelineTimes& times, const Step& step, bool last, Seconds start, Clocks& clock);
  void walk(const PipelineTimes& times, int microbatches, std::vector<Seconds>& ends);

  /// Cached results of `in_order`, keyed by the numbers of stages, chunks and micro-batches.
  std::map<std::tuple<int, int, int>, std::vector<Step>> orders_;
  std::vector<Seconds> arrivals_;
  std::vector<Clocks> clocks_;
  std::vector<Seconds> ends_;
  std::vector<Seconds> earlier_;
  double work_ = 0;
};

}  // namespace elsim::planner
