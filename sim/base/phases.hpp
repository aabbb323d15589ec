#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "sim/base/time.hpp"

namespace elsim::inline base {

/// Where a job's time goes. Every instant of a run belongs to exactly one phase.
enum class Phase : std::uint8_t {
  useful,
  degraded,
  redundancy,
  checkpoint,
  lost_work,
  detect,
  waiting,
  regroup,
  restart,
  transfer,
  load
};
inline constexpr std::size_t phase_count = static_cast<std::size_t>(Phase::load) + 1;

struct TimeByPhase {
  std::array<Time, phase_count> all{};

  Time& operator[](Phase phase) { return all[static_cast<std::size_t>(phase)]; }
  Time operator[](Phase phase) const { return all[static_cast<std::size_t>(phase)]; }
  Time total() const { return std::accumulate(all.begin(), all.end(), Time{}); }
};

}  // namespace elsim::inline base
