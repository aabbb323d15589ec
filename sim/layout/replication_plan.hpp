#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "sim/cluster/fabric.hpp"

namespace elsim::inline layout {

enum class Payload : std::uint8_t { gradients, state, weights };

/// One worker's state, kept by other GPUs' hosts.
struct Copy {
  int worker = 0;
  std::vector<Place> holders;  // the GPUs that it is split over
  int every = 1;               // micro-batches between sends of gradients
  int buffer = 0;              // which of a holder's receive buffers it goes to

  friend auto operator<=>(const Copy&, const Copy&) = default;
};

/// Micro-batches between a stage's sends of gradients, towards each neighbour.
struct SendEvery {
  int previous = 1;
  int next = 1;

  friend auto operator<=>(const SendEvery&, const SendEvery&) = default;
};

/// A redundancy policy's answer for one placement: who copies what to whom, and how often.
struct ReplicationPlan {
  bool uses_peers = false;  // whether a recovery may read from live GPUs at all
  Payload payload = Payload::gradients;
  bool embeddings = true;             // whether the embedding and the head are sent
  int every_steps = 0;                // between sends of state or weights; 0 is as often as the links allow
  std::vector<Copy> copies;           // in the order of their workers
  std::vector<SendEvery> send_every;  // by stage, for gradients; only reported
  bool runs_forward = false;          // holders keep a copy on their GPUs, and repeat its forward passes
  bool yields = false;                // snapshots are sent in the network's idle time

  /// Worker w's copies are those from entry w up to entry w + 1.
  std::vector<int> first_copies(std::size_t workers) const {
    std::vector<int> first(workers + 1);
    for (const Copy& copy : copies) ++first[copy.worker + 1];
    std::partial_sum(first.begin(), first.end(), first.begin());
    return first;
  }
  /// Copies follow the training step by step.
  bool sends_gradients() const { return !copies.empty() && payload == Payload::gradients; }
  /// Copies are taken now and then, and everyone goes back to the last one.
  bool takes_snapshots() const { return !copies.empty() && payload != Payload::gradients; }
  bool lossy() const { return !copies.empty() && payload == Payload::weights; }

  friend auto operator<=>(const ReplicationPlan&, const ReplicationPlan&) = default;
};

}  // namespace elsim::inline layout
