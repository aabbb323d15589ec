#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/cluster/fabric.hpp"

namespace elsim::inline layout {

/// What a worker sends to its holders: gradient sums, weights with optimizer state, or weights alone.
enum class Payload : std::uint8_t { gradients, state, weights };

/// A backup copy of one worker's state. It is kept in the host memory of the holders, or on the holders' GPUs
/// under `ReplicationPlan::runs_forward`.
struct Copy {
  int worker = 0;
  std::vector<Place> holders;  // The GPUs that the copy is split over.
  int every = 1;               // Number of micro-batches between sends of gradients.
  int buffer = 0;              // Index of the holder's receive buffer that the copy uses.

  friend auto operator<=>(const Copy&, const Copy&) = default;
};

/// Number of micro-batches between a stage's gradient sends to each of its neighbours.
struct SendEvery {
  int previous = 1;
  int next = 1;

  friend auto operator<=>(const SendEvery&, const SendEvery&) = default;
};

/// What a redundancy policy decides for one placement: which workers copy what to which holders, and how
/// often.
struct ReplicationPlan {
  bool uses_peers = false;  // Whether a recovery may read from live GPUs at all.
  Payload payload = Payload::gradients;
  bool embeddings = true;             // Whether the embedding and the head are sent.
  int every_steps = 0;                // Steps between snapshots; 0 means as often as the links allow.
  std::vector<Copy> copies;           // Sorted by worker.
  std::vector<SendEvery> send_every;  // Each stage's gradient send intervals; the step uses `Copy::every`.
  bool runs_forward = false;          // Whether holders keep copies on GPUs and repeat their forward passes.
  bool yields = false;  // Whether snapshots are sent at low priority, in the network's idle time.
  bool is_tier =
      false;  // Whether the plan is that of a checkpoint tier, which takes snapshots even without copies.
  bool on_disk = false;  // Whether the snapshots and the copies end up on disks, and not in host memory.
  Software software;     // The costs of taking snapshots, and of sending whole copies.

  std::span<const Copy> copies_of(int worker) const {
    return std::ranges::equal_range(copies, worker, {}, &Copy::worker);
  }
  /// Returns the index of one of `copies`.
  int index(const Copy& copy) const { return static_cast<int>(&copy - copies.data()); }
  /// Returns the same plan with this many micro-batches between all sends of gradients.
  ReplicationPlan sending_every(int microbatches) const {
    ReplicationPlan other = *this;
    for (Copy& copy : other.copies) copy.every = microbatches;
    for (SendEvery& stage : other.send_every) stage = {microbatches, microbatches};
    return other;
  }
  /// Whether gradients are sent, which keeps the copies up to date at every step.
  bool sends_gradients() const { return !copies.empty() && payload == Payload::gradients; }
  /// Whether the copies are periodic snapshots, so that a recovery rolls all workers back to the last one.
  bool takes_snapshots() const { return is_tier || (!copies.empty() && payload != Payload::gradients); }
  /// Whether the copies omit the optimizer state, so that a failure can lose it.
  bool lossy() const { return !copies.empty() && payload == Payload::weights; }

  friend auto operator<=>(const ReplicationPlan&, const ReplicationPlan&) = default;
};

}  // namespace elsim::inline layout
