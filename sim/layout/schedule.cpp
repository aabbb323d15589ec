#include "sim/layout/schedule.hpp"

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

}  // namespace

std::vector<Pass> passes_of(const Layout& layout, int stage, int first, int end) {
  const Position at = layout.position(stage);
  const int stages = at.length;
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
