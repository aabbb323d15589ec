#include "sim/policy/recovery_spec.hpp"

#include <algorithm>
#include <cmath>

namespace elsim::policy {

Seconds SizedTime::at(JobSize size) const {
  return fixed + per_doubling * std::log2(size.nodes) + per_gpu * size.gpus;
}

Software Stack::software(JobSize size) const {
  const auto cost = [&](const Operation& operation) {
    return SoftwareCost{operation.time.at(size), operation.rate};
  };
  return {cost(snapshot), cost(save), cost(load), cost(move)};
}

Seconds RecoverySpec::detection(faults::FaultClass fault) const {
  using enum faults::FaultClass;
  if (fault == hang) return hang_timeout;
  if (fault == flap) return link_timeout;
  return fault == corrupt ? Seconds{} : detect;  // the job trained on until the corruption was noticed
}

Seconds RecoverySpec::time(Rung rung, JobSize size) const {
  if (const std::optional<Seconds> given = stated[static_cast<std::size_t>(rung)]) return *given;
  Seconds total = stack.communicators.at(size);
  if (rung >= Rung::respawn) total += stack.process_start.at(size) + stack.warm_up.at(size);
  if (rung >= Rung::restart) total += stack.scheduler.at(size);
  return total;
}

Seconds RecoverySpec::shortest(JobSize size) const {
  if (!ladder.empty()) return time(ladder.front().rung, size);
  return std::min(time(Rung::regroup, size), time(Rung::restart, size));
}

}  // namespace elsim::policy
