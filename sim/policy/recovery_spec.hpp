#pragma once

// How a job notices a fault, and how its processes come back.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/phases.hpp"
#include "sim/cluster/software.hpp"
#include "sim/faults/cluster_changes.hpp"
#include "sim/state/snapshot.hpp"

namespace elsim::policy {

/// The rungs of the restart ladder, from the quickest to the most thorough.
enum class Rung : std::uint8_t {
  regroup,  // the processes live on, and build new communicators
  respawn,  // new processes start on the same nodes
  restart   // the job goes back through the scheduler
};
inline constexpr std::array rungs{Rung::regroup, Rung::respawn, Rung::restart};

/// Returns the furthest tier whose state the rung destroys on healthy nodes, if it destroys any.
inline std::optional<state::Tier> destroyed_by(Rung rung) {
  if (rung == Rung::regroup) return std::nullopt;
  return rung == Rung::respawn ? state::Tier::gpu : state::Tier::host;
}

struct JobSize {
  int nodes = 1;
  int gpus = 1;
};

/// A time that grows with the size of the job.
struct SizedTime {
  Seconds fixed;
  Seconds per_doubling;  // for each doubling of the nodes, from one node on
  Seconds per_gpu;

  Seconds at(JobSize size) const;
  friend bool operator==(const SizedTime&, const SizedTime&) = default;
};

/// The overheads of a software stack. The default has none.
struct Stack {
  struct Operation {
    SizedTime time;  // passes before the first byte moves
    Bandwidth rate;  // has the meaning that it has in `Software`
    friend bool operator==(const Operation&, const Operation&) = default;
  };

  // A restart takes all four parts, a respawn all but the scheduler, and a regroup only the communicators.
  SizedTime scheduler;
  SizedTime process_start;
  SizedTime communicators;
  SizedTime warm_up;
  Operation snapshot;
  Operation save;
  Operation load;
  Operation move;

  Software software(JobSize size) const;
  friend bool operator==(const Stack&, const Stack&) = default;
};

struct LadderStep {
  Rung rung = Rung::regroup;
  double chance = 1;  // that it works after a fault
  friend bool operator==(const LadderStep&, const LadderStep&) = default;
};

struct RecoverySpec {
  Seconds detect;
  Seconds hang_timeout;
  Seconds link_timeout;
  std::array<std::optional<Seconds>, rungs.size()> stated;  // each replaces the stack's time for its rung
  Stack stack;
  /// The rungs in the order in which they are tried. Without any, a job regroups if its GPUs or hosts hold
  /// the state and restarts otherwise, and its hosts keep their memory either way.
  std::vector<LadderStep> ladder;
  std::optional<Rung> standby;  // the rung whose time a spare takes to get ready; nothing if spares are hot

  /// Returns the time from a fault of that class until the job notices it.
  Seconds detection(faults::FaultClass fault) const;
  Seconds time(Rung rung, JobSize size) const;
  /// No recovery of the whole job takes less time than this.
  Seconds shortest(JobSize size) const;
  friend bool operator==(const RecoverySpec&, const RecoverySpec&) = default;
};

}  // namespace elsim::policy
