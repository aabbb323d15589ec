#pragma once

// The three decisions that make a recovery policy. A policy answers in plain values: it never moves the
// clock, keeps the accounts or sees a future event.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/transfer/transfer_plan.hpp"

namespace elsim::policy {

/// What a kind of redundancy is like in every placement.
struct RedundancyTraits {
  bool uses_peers = true;  // a recovery may read from live GPUs
  bool keeps_copies = true;
  bool follows_racks = false;  // its holders depend on which racks the nodes stand in
};

/// Who keeps a copy of what.
class Redundancy {
 public:
  virtual ~Redundancy() = default;
  virtual RedundancyTraits traits() const { return {}; }
  /// The placement has no vacant node.
  virtual ReplicationPlan replicate(const Placement& placement) const = 0;
};

enum class CheckpointMode : std::uint8_t {
  blocking,  // training stops for the whole write
  async,     // it stops for a snapshot to host memory, which is then written beside it
  lazy       // the snapshot too runs beside the next passes, and only the update waits for it
};

/// How checkpoints are written and read.
struct CheckpointOptions {
  bool periodic = true;
  CheckpointMode mode = CheckpointMode::blocking;
  transfer::Load load = transfer::Load::once;
  std::optional<Seconds> write_time;  // these replace the simulated times
  std::optional<Seconds> read_time;
  bool on_notice = false;  // one more is written when a node is given notice

  bool through_host() const {
    return (periodic || on_notice) && mode != CheckpointMode::blocking && !write_time;
  }
};

struct CheckpointCost {
  Seconds write;  // from its start to its commit
  Seconds delay;  // what training loses by it
  Seconds stall;  // the part of both for which training stands still
};

/// A checkpoint starts once the training that the last one does not cover has reached both amounts.
struct Interval {
  std::int64_t steps = 1;
  Seconds time;
};

/// When to write to storage.
class Checkpointing {
 public:
  virtual ~Checkpointing() = default;
  virtual CheckpointOptions saving() const = 0;
  /// `mtbf` is the job's, where failures are random. `cost` runs a simulation.
  virtual Interval interval(std::optional<Seconds> mtbf,
                            const std::function<CheckpointCost()>& cost) const = 0;
};

/// What a response may know and ask.
class Situation {
 public:
  virtual ~Situation() = default;
  virtual const Workload& workload() const = 0;
  /// What the job runs when it has all the nodes it wants.
  virtual const Layout& home() const = 0;
  /// How many it has.
  virtual int nodes() const = 0;
  /// The layout that it is in, with the nodes marked vacant that it would lack after taking every spare. No
  /// worker has a stand-in.
  virtual Layout damaged() const = 0;
  virtual ReplicationPlan replication(const Placement& placement) const = 0;

  /// Whether it is valid, and the nodes and their memory suffice.
  virtual bool fits(const Layout& layout) const = 0;
  virtual std::optional<Layout> fastest() const = 0;
  /// Layouts that less may have to move for.
  virtual std::vector<Layout> nearby() const = 0;
  /// Whether the job has started, and those nodes are there, so that a move can be simulated.
  virtual bool can_weigh() const = 0;
  /// The steps to expect before the next change if the job moves there now. The move is simulated.
  virtual double steps_ahead(const Layout& layout) const = 0;
  /// The same if the move took no time.
  virtual double most_steps_ahead(const Layout& layout) const = 0;
};

/// The fastest layout, or a slower one that has more steps ahead because it moves less and the next change is
/// near.
std::optional<Layout> most_promising(const Situation& situation);

/// Which layout comes next. With no answer, the job waits.
class Response {
 public:
  virtual ~Response() = default;
  /// Nodes are down, and no spare is left.
  virtual std::optional<Layout> when_short(const Situation& situation) const = 0;
  /// The job is told to use that many nodes; `home` is the layout that it started with.
  virtual std::optional<Layout> when_resized(const Situation& situation) const {
    return most_promising(situation);
  }
  /// Why it makes no sense with that redundancy, if it does not.
  virtual std::optional<std::string> refuses(const RedundancyTraits& /*redundancy*/) const {
    return std::nullopt;
  }
};

struct RecoveryTimes {
  Seconds detect;
  Seconds regroup;  // when all state is in live memory
  Seconds restart;  // when it is not

  friend bool operator==(const RecoveryTimes&, const RecoveryTimes&) = default;
};

/// Whether the job takes nodes back that return.
enum class Growth : std::uint8_t { always, refused, when_it_pays };

struct Policy {
  std::string name;
  std::shared_ptr<const Redundancy> redundancy;
  std::shared_ptr<const Checkpointing> checkpointing;
  std::shared_ptr<const Response> response;
  Growth growth = Growth::always;
  RecoveryTimes recovery;

  /// Whether it can do anything with a notice of preemption.
  bool heeds_notice() const { return redundancy->traits().uses_peers || checkpointing->saving().on_notice; }
  /// The redundancy's answer, less the copies of and on vacant nodes. `racks` are those that the nodes really
  /// stand in, if they are not the placement's.
  ReplicationPlan replicate(const Placement& placement, std::vector<int> racks = {}) const;
};

}  // namespace elsim::policy
