#include "sim/planner/critical_path.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace elsim::planner {

/// Returns all passes of all stages in topological order, so that each comes after the passes that it waits
/// for.
std::vector<CriticalPath::Step> CriticalPath::in_order(const PipelineTimes& times, int microbatches) {
  const int stages = times.stages;
  const int positions = stages * times.options.chunks;
  const Layout layout{.pipelines = {{1, 1, std::vector<Stage>(stages)}}, .options = times.options};
  std::vector<std::vector<Pass>> passes(stages);
  for (int stage = 0; stage < stages; ++stage) passes[stage] = passes_of(layout, stage, 0, microbatches);

  // A micro-batch goes forward through all chunks and then back. `ways` holds, for each point on that route,
  // the Step that produces its input, or -1 if that Step is not listed yet.
  std::vector<std::vector<int>> ways(microbatches, std::vector(2 * positions + 1, -1));
  for (std::vector<int>& way : ways) way.front() = 0;
  std::vector<Step> steps;
  std::vector<std::size_t> done(stages);
  for (bool moved = true; std::exchange(moved, false);) {
    for (int stage = 0; stage < stages; ++stage) {
      for (; done[stage] < passes[stage].size(); ++done[stage], moved = true) {
        const Pass pass = passes[stage][done[stage]];
        if (pass.kind == Pass::Kind::weights) {
          steps.push_back({pass, stage});
          continue;
        }
        const int position = pass.chunk * stages + stage;
        const int point = pass.kind == Pass::Kind::forward ? position : 2 * positions - 1 - position;
        std::vector<int>& way = ways[pass.microbatch];
        if (way[point] < 0) break;
        steps.push_back({pass, stage, way[point]});
        way[point + 1] = static_cast<int>(steps.size());
      }
    }
  }
  return steps;
}

/// Returns the time of a transfer that shares the NICs with the gradients that are on their way to the
/// holders at `start`, and delays those by as much as it takes from them.
Seconds CriticalPath::Clocks::share_nics(Seconds alone, Seconds start, int holders) {
  if (copies <= start) return alone;
  const Seconds lost = std::min(alone * holders, copies - start);
  copies += lost / holders;
  return alone + lost;
}

/// Returns the time at which the pass ends, and advances the clock of the dp traffic that overlaps it.
Seconds CriticalPath::run(const PipelineTimes& times, const Step& step, bool last, Seconds start,
                          Clocks& clock) {
  const Pass pass = step.pass;
  const ChunkTimes& chunk = times.chunks[pass.chunk * times.stages + step.stage];
  const int zero = times.options.zero;
  const Seconds alone = chunk.pass[static_cast<std::size_t>(pass.kind)] * (last ? chunk.last_share : 1);
  if (clock.beside > Seconds{})
    start += std::min(std::exchange(clock.beside, {}), alone / chunk.segments) * times.interference;

  const bool gathers =
      zero == 3 ? pass.kind != Pass::Kind::weights : pass.microbatch == 0 && pass.kind == Pass::Kind::forward;
  const bool reduces = (last || zero >= 2) && pass.kind == closing_pass(times.options.schedule);
  if (!gathers && !reduces) return start + alone;

  const StageSends& sends = times.sends[step.stage];
  const auto time_of = [&](bool happens, Seconds traffic) {
    if (!happens) return Seconds{};
    return sends.meets_dp ? clock.share_nics(traffic, start, sends.holders) : traffic;
  };
  const Seconds gather = time_of(gathers, chunk.gather);
  const Seconds reduce = time_of(reduces, chunk.reduce);
  clock.beside = reduce / chunk.segments;
  const bool opens = pass.kind == Pass::Kind::forward && pass.microbatch == 0 && pass.chunk == 0;
  const Seconds beside = opens ? gather * (1 - chunk.first_segment) : gather;
  const Seconds time = alone + std::min(beside + std::min(reduce, alone) * (1 - 1 / chunk.segments), alone) *
                                   times.interference;
  Seconds& dp = clock.dp;
  Seconds end = start + time;
  if (zero == 3) {
    end = std::max(end, start + gather);
    dp = std::max(dp + gather, start + gather);
  } else if (gathers) {
    end = std::max({end, dp + gather * chunk.first_segment + time, dp + gather + time / chunk.segments});
    dp += gather;
  }
  if (reduces)
    dp = std::max({dp + reduce, start + time / chunk.segments + reduce, end + reduce * chunk.first_segment});
  return end;
}

void CriticalPath::walk(const PipelineTimes& times, int microbatches, std::vector<Seconds>& ends) {
  std::vector<Step>& steps = orders_[{times.stages, times.options.chunks, microbatches}];
  if (steps.empty()) steps = in_order(times, microbatches);
  work_ += static_cast<double>(steps.size());
  arrivals_.resize(steps.size() + 1);
  clocks_.assign(times.stages, {});
  const Pass::Kind closing = closing_pass(times.options.schedule);
  const bool always_has_dp = times.options.zero >= 2;
  for (auto arrival = arrivals_.begin() + 1; const Step& step : steps) {
    const Pass pass = step.pass;
    Clocks& clock = clocks_[step.stage];
    const ChunkTimes& chunk = times.chunks[pass.chunk * times.stages + step.stage];
    const StageSends& sends = times.sends[step.stage];
    const auto kind = static_cast<std::size_t>(pass.kind);
    const bool last = pass.microbatch + 1 == microbatches;
    const Seconds ready{std::max(clock.compute.value, arrivals_[step.after].value)};
    const bool meets_dp = last || pass.microbatch == 0 || always_has_dp || clock.beside > Seconds{};
    Seconds ended = meets_dp ? run(times, step, last, ready, clock) : ready + chunk.pass[kind];
    clock.compute = ended;
    if (sends.every > 0 && pass.kind == closing && pass.chunk == 0 && !last &&
        (pass.microbatch + 1) % sends.every == 0) {
      // There is one send buffer, so the stage waits until the previous sends have left it.
      clock.compute = {std::max(ended.value, clock.copies.value)};
      clock.copies = clock.compute + sends.time;
    }
    if (const Seconds send = chunk.send[kind] * (last ? chunk.last_share : 1); send > Seconds{}) {
      const Seconds start{std::max(clock.sends.value, ended.value)};
      ended = start + (chunk.leaves_domain[kind] ? clock.share_nics(send, start, sends.holders) : send);
      clock.sends = ended;
    }
    *arrival++ = ended;
  }
  ends.clear();
  for (const Clocks& clock : clocks_) ends.push_back(std::max({clock.compute, clock.dp, clock.copies}));
}

const std::vector<Seconds>& CriticalPath::ends(const PipelineTimes& times) {
  const int stages = times.stages;
  // The schedule repeats after `period` micro-batches. If the sends make that very long, they are left out of
  // it.
  constexpr int longest_period = 1024;
  int period = stages;
  for (const StageSends& sends : times.sends) {
    const std::int64_t common = std::lcm<std::int64_t, std::int64_t>(period, std::max(sends.every, 1));
    if (common <= longest_period) period = static_cast<int>(common);
  }
  const int round = std::max(period, 2 * stages);
  if (times.microbatches <= 3 * round) {
    walk(times, times.microbatches, ends_);
    return ends_;
  }
  // Once the pipeline is full, each further round of micro-batches adds the same time, so a long schedule is
  // extrapolated from two short ones.
  const int few = round + times.microbatches % period;
  const int more = few + round;
  walk(times, few, earlier_);
  walk(times, more, ends_);
  std::vector<Seconds> busy(stages);
  for (int position = 0; position < std::ssize(times.chunks); ++position) {
    for (const Seconds pass : times.chunks[position].pass) busy[position % stages] += pass;
  }
  const Seconds each =
      std::max((std::ranges::max(ends_) - std::ranges::max(earlier_)) / (more - few), std::ranges::max(busy));
  for (Seconds& end : ends_) end += each * (times.microbatches - more);
  return ends_;
}

}  // namespace elsim::planner
