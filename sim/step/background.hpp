#pragma once

// Background transfers: the snapshots, copies and checkpoints that run concurrently with training steps.

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::inline step {

/// One part of a phase of a background transfer: a flow of `amount` bytes per stream or, if the route is
/// empty, a wait of `amount` nanoseconds. Amounts are integers so that the remainder can be a cache key.
/// Latency is ignored, because a leg lasts seconds. The equal streams of one stage form one leg, like the
/// hops of a collective.
struct Leg {
  Route route;
  std::int64_t amount = 0;

  bool is_wait() const { return route.links.empty(); }
  friend bool operator==(const Leg&, const Leg&) = default;
};

/// A transfer that starts at a step boundary and may last many steps. Each phase starts when all legs of the
/// previous phase have ended. The transferred version commits when the last phase ends.
struct Background {
  std::vector<std::vector<Leg>> phases;
  int snapshot_phases = 0;  // The first phases read GPU state, so the next update must wait for this many.
  bool stalls = false;  // Whether training stops during those phases. A wait for the transfer ends with them.

  /// Appends a phase of legs. If the software has a fixed cost for it, a phase that only waits comes first.
  void add_phase(Seconds fixed, std::vector<Leg> legs);
  /// Marks the phases so far as those that read GPU state.
  void end_snapshot() { snapshot_phases = static_cast<int>(phases.size()); }
  friend bool operator==(const Background&, const Background&) = default;
};

/// Appends the routes of the transfer's legs, unless it is null.
void add_routes(const Background* transfer, std::vector<const Route*>& routes);

/// The slots for background transfers. Each channel carries one transfer at a time: redundant copies, a
/// checkpoint to host memory, to disks or to shared storage, or the state that joining nodes fetch.
enum Channel : std::uint8_t { copy_channel, host_channel, disk_channel, checkpoint_channel, join_channel };
inline constexpr std::array channels{copy_channel, host_channel, disk_channel, checkpoint_channel,
                                     join_channel};

/// The progress of a channel's transfer. `transfer` is the transfer's number, or -1 if the channel is idle.
struct InFlight {
  int transfer = -1;
  int phase = 0;
  std::vector<std::int64_t> left;  // The remaining amount of each leg of the current phase.

  bool idle() const { return transfer < 0; }
  friend auto operator<=>(const InFlight&, const InFlight&) = default;
};
/// The progress of the background transfers on all channels.
using Backlog = std::array<InFlight, channels.size()>;

/// Returns the progress of `transfer`, whose number is `number`, at the start of `phase`. The result is idle
/// if the last phase is over.
InFlight in_phase(const Background& transfer, int number, int phase);

/// What a copy transfer includes: the workers that write a snapshot to their own hosts, and the copies
/// (indices into `ReplicationPlan::copies`) that are sent to their holders.
struct CopyOrder {
  std::vector<int> snapshots;
  std::vector<int> copies;

  bool empty() const { return snapshots.empty() && copies.empty(); }
};
CopyOrder all_copies(const Placement& placement, const ReplicationPlan& replication);
Background copy_transfer(const Placement& placement, const ReplicationPlan& replication,
                         const CopyOrder& order);

/// Returns the transfer that writes a checkpoint, either from the GPUs straight to storage or through a
/// snapshot in host memory.
Background checkpoint_transfer(const Placement& placement, bool through_host, const Software& software);

/// Collects the legs of one phase.
class Legs {
 public:
  /// Adds the route's streams. Streams with the same `kind` and the same number of bytes are merged into one
  /// leg.
  void add(std::pair<int, int> kind, const Route& route, Bytes total);
  std::vector<Leg> list(bool yields = false) &&;

 private:
  std::map<std::pair<std::pair<int, int>, std::int64_t>, Route> routes_;
};

/// Returns a transfer whose phases take the given times and use no links.
Background timed_transfer(std::initializer_list<Time> phases);

}  // namespace elsim::inline step
