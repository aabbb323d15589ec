#include "sim/layout/schedule.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace elsim::inline layout {
namespace {

using Kind = Pass::Kind;

/// Runs `ahead` forward passes first, and then alternates backward and forward passes.
std::vector<Pass> alternate(const std::vector<Pass>& forwards, const std::vector<Pass>& backwards,
                            std::size_t ahead) {
  std::vector<Pass> passes;
  std::size_t next = 0;
  for (std::size_t i = 0; i < backwards.size(); ++i) {
    while (next < forwards.size() && next < i + ahead) passes.push_back(forwards[next++]);
    passes.push_back(backwards[i]);
  }
  return passes;
}

/// Lists the passes of one kind in interleaved order: a group of `stages` micro-batches goes through all
/// chunks before the next group begins. A partial last group is padded with passes that the caller removes
/// after merging the two kinds, because closing the gaps earlier can deadlock.
std::vector<Pass> in_groups(Kind kind, int stages, int chunks, int first, int end) {
  std::vector<Pass> passes;
  const int size = chunks > 1 ? stages : 1;
  for (int group = first; group < end; group += size) {
    for (int turn = 0; turn < chunks; ++turn) {
      for (int i = 0; i < size; ++i)
        passes.push_back({kind, group + i, kind == Kind::forward ? turn : chunks - 1 - turn});
    }
  }
  return passes;
}

/// Inserts the weight-gradient passes of ZB-H1 (Qi et al., arXiv 2401.10241): stage s delays each one by s
/// micro-batches.
std::vector<Pass> with_weight_passes(const std::vector<Pass>& passes, int stage, int first, int end) {
  std::vector<Pass> all;
  int next = first;
  for (const Pass& pass : passes) {
    all.push_back(pass);
    if (pass.kind == Kind::backward && pass.microbatch - next >= stage)
      all.push_back({Kind::weights, next++});
  }
  while (next < end) all.push_back({Kind::weights, next++});
  return all;
}

/// Lists a stage's passes under DualPipe (DeepSeek-AI, arXiv 2412.19437). The near direction is the one that
/// enters the pipeline at the end which is nearer to the stage.
class DualPipe {
 public:
  /// The order needs an even number of micro-batches, and two for each stage. The caller removes the padding.
  DualPipe(int stages, int stage, int microbatches) : near_(stage < stages / 2 ? 0 : 1) {
    const int far = 1 - near_;
    const int outer = std::min(stage, stages - 1 - stage) + 1;  // The stages from this one to the nearer end.
    const int inner = stages / 2 - outer;
    const int each_way = std::max(divide_up(microbatches, 2), stages);
    const auto repeat = [](int count, const auto& add) {
      for (int i = 0; i < count; ++i) add(i);
    };
    repeat(2 * inner, [&](int) { forward(near_); });
    repeat(outer, [&](int) { forward(near_), forward(far); });
    repeat(inner, [&](int) { backward(far, true), weights(), forward(far); });
    repeat(each_way - stages + outer,
           [&](int) { forward(near_), backward(far), forward(far), backward(near_); });
    repeat(inner, [&](int) { backward(far), forward(far), backward(near_); });
    // In the second half of these pairs, the weight gradients are put off.
    repeat(outer, [&](int i) { backward(far, 2 * i >= outer), backward(near_, 2 * i + 1 >= outer); });
    repeat(inner, [&](int) { weights(), backward(near_, true); });
    while (!put_off_.empty()) weights();
  }

  std::vector<Pass> passes;

 private:
  void forward(int direction) {
    passes.push_back({Kind::forward, 2 * forwards_[direction]++ + direction, direction});
  }
  /// A backward pass that is not split sends its gradient only after all of its work, so the weights come
  /// first.
  void backward(int direction, bool is_split = false) {
    const Pass own{Kind::weights, 2 * backwards_[direction]++ + direction, direction};
    if (is_split) put_off_.push_back(own);
    if (!is_split) passes.push_back(own);
    passes.push_back({Kind::backward, own.microbatch, direction});
  }
  void weights() {
    passes.push_back(put_off_.front());
    put_off_.pop_front();
  }

  int near_;
  std::array<int, 2> forwards_{};
  std::array<int, 2> backwards_{};
  std::deque<Pass> put_off_;
};

}  // namespace

std::vector<Pass> passes_of(const Layout& layout, int stage, int first, int end) {
  const Position at = layout.position(stage);
  const int stages = at.length;
  if (layout.is_bidirectional()) {
    std::vector<Pass> passes = DualPipe(stages, at.index, end).passes;
    std::erase_if(passes,
                  [&](const Pass& pass) { return pass.microbatch < first || pass.microbatch >= end; });
    return passes;
  }
  const int chunks = layout.options.chunks;
  const Schedule schedule = layout.options.schedule;
  const std::vector<Pass> forwards = in_groups(Kind::forward, stages, chunks, first, end);
  const int behind = stages - at.index - 1;
  std::size_t ahead = 1 + (chunks > 1 ? 2 * behind + (chunks - 1) * stages : behind);
  if (schedule == Schedule::gpipe) ahead = forwards.size();

  std::vector<Pass> passes =
      alternate(forwards, in_groups(Kind::backward, stages, chunks, first, end), ahead);
  std::erase_if(passes, [&](const Pass& pass) { return pass.microbatch >= end; });
  return schedule == Schedule::zero_bubble ? with_weight_passes(passes, at.index, first, end) : passes;
}

}  // namespace elsim::inline layout
