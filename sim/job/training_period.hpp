#pragma once

// What a trainer is given, and what it gives back.

#include <cstdint>
#include <optional>

#include "sim/state/snapshot.hpp"
#include "sim/step/step_simulator.hpp"

namespace elsim::job {

/// The time that steps took beyond the reference step, by cause.
struct Overhead {
  Time degraded{};
  Time redundancy{};
  Time checkpoint{};
  // These two are nonzero only for steps with less than the global batch.
  std::int64_t sequences_dropped = 0;
  Time forgone{};  // the share of the reference step that the dropped sequences stand for

  void add(const Overhead& other, std::int64_t times = 1) {
    degraded += other.degraded * times;
    redundancy += other.redundancy * times;
    checkpoint += other.checkpoint * times;
    sequences_dropped += other.sequences_dropped * times;
    forgone += other.forgone * times;
  }
  friend bool operator==(const Overhead&, const Overhead&) = default;
};

/// A version, and the overhead of all steps up to it. Going back to the version takes the accounts back too.
struct Mark {
  state::Version version = 0;
  Overhead overhead;
};

/// The transfers that one channel has completed. The first and the last are set if there are any.
struct Commits {
  std::int64_t count = 0;
  Mark first;
  Mark last;
};
using ChannelCommits = std::array<Commits, channels.size()>;

/// How a period of training begins.
struct TrainingStart {
  /// The last checkpoint in one tier.
  struct Saved {
    state::Version version = 0;
    Time since{};             // the time in the steps since that version
    bool is_missing = false;  // the job's nodes do not hold it in full, so a new one is due at once
  };

  Time now{};
  Mark live;
  InFlight refill;
  StepStart start;
  Time spent{};  // the time already spent on the first step, before a fault interrupted it
  SlowNodes slow;
  std::array<Saved, channels.size()> saved{};
};

/// What a period of training has achieved, apart from its commits.
struct TrainingPeriod {
  Mark live;
  Time blocked{};      // the time that training stood still for checkpoints
  Time regained{};     // the work that the first step kept from an earlier period
  Time unprotected{};  // the training while a copy was missing
  bool ends_unprotected = false;
  // These three describe the step that the stop interrupted, if it did.
  std::shared_ptr<const Coverage> coverage;  // when each of its gradient sends arrives
  Time moment{};                             // how far it had run in this period
  Time spent{};                              // how long it had run in all periods
};

}  // namespace elsim::job
