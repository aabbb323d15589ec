#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/step/time.hpp"

namespace elsim::inline step {

/// A flow of so many bytes a stream or, where the route is empty, a wait of so many nanoseconds. Whole
/// numbers, so that what is left of one can be a key. Its latency is left out: it lasts seconds. The
/// equal streams of one stage are one leg, like the hops of a collective.
struct Leg {
  Route route;
  std::int64_t amount = 0;

  bool is_wait() const { return route.links.empty(); }
  friend bool operator==(const Leg&, const Leg&) = default;
};

/// A transfer that starts at a step boundary and may outlast many steps. Each phase starts when the one
/// before has ended job-wide, and the version commits when the last has.
struct Background {
  std::vector<std::vector<Leg>> phases;
  bool snapshots = false;  // the first phase reads GPU state, so the next update waits for it

  bool stalls = false;  // training stands still during the first phase, and a wait for the transfer ends with
                        // that phase
  friend bool operator==(const Background&, const Background&) = default;
};

/// Each carries one transfer at a time.
enum Channel : std::uint8_t { copy_channel, checkpoint_channel };
inline constexpr std::array channels{copy_channel, checkpoint_channel};

/// How far a channel's transfer has come.
struct InFlight {
  int transfer = -1;
  int phase = 0;
  std::vector<std::int64_t> left;  // by leg

  bool idle() const { return transfer < 0; }
  friend auto operator<=>(const InFlight&, const InFlight&) = default;
};
using Backlog = std::array<InFlight, channels.size()>;

/// The transfer, known by that number, at the start of a phase; idle if it has no such phase.
InFlight in_phase(const Background& transfer, int number, int phase);

/// Which workers' state goes to their own hosts, and which copies go on to their holders.
struct CopyOrder {
  std::vector<int> snapshots;
  std::vector<int> copies;

  bool empty() const { return snapshots.empty() && copies.empty(); }
};
CopyOrder all_copies(const Placement& placement, const ReplicationPlan& replication);
Background copy_transfer(const Placement& placement, const ReplicationPlan& replication,
                         const CopyOrder& order);

/// From the GPUs straight to storage, or by way of a snapshot in host memory.
Background checkpoint_transfer(const Placement& placement, bool through_host);
/// A transfer whose phases take these times and touch no link.
Background timed_transfer(std::initializer_list<Time> phases);

}  // namespace elsim::inline step
