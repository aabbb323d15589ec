#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "sim/layout/schedule.hpp"

namespace elsim::planner {

/// What one chunk costs for each micro-batch.
struct ChunkTimes {
  std::array<Seconds, 3> pass;  // by kind
  std::array<Seconds, 3> send;  // of its output
  Seconds gather;               // of its weights, beside the computation
  Seconds reduce;               // of its gradients, the same
  double first_segment = 1;     // the share of those that cannot be hidden: one layer's, or the embedding's
  double segments = 1;
  double last_share = 1;  // the size of the last micro-batch
};

struct PipelineTimes {
  int stages = 1;
  ParallelOptions options;
  std::vector<ChunkTimes> chunks;  // in the order that a micro-batch meets them
  int microbatches = 1;
  double interference = 0;  // the share of a transfer's time that the computation beside it loses
};

/// The longest path through a schedule, with no two transfers ever sharing a link.
class CriticalPath {
 public:
  /// When each stage has its gradient reduced. Valid until the next call.
  const std::vector<Seconds>& ends(const PipelineTimes& times);
  /// The passes that it has gone through so far.
  double work() const { return work_; }

 private:
  struct Step {
    Pass pass;
    int stage = 0;
    int after = 0;  // the step whose output it needs, counted from 1
  };
  struct Clocks {
    Seconds compute;
    Seconds sends;
    Seconds dp;
    Seconds beside;  // dp traffic that the next pass begins beside
  };

  static std::vector<Step> in_order(const PipelineTimes& times, int microbatches);
  static Seconds run(const PipelineTimes& times, const Step& step, bool last, Seconds start, Clocks& clock);
  void walk(const PipelineTimes& times, int microbatches, std::vector<Seconds>& ends);

  std::map<std::tuple<int, int, int>, std::vector<Step>> orders_;  // by stages, chunks and micro-batches
  std::vector<Seconds> arrivals_;
  std::vector<Clocks> clocks_;
  std::vector<Seconds> ends_;
  std::vector<Seconds> earlier_;
  double work_ = 0;
};

}  // namespace elsim::planner
