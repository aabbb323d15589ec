#pragma once

#include "support/scenarios.hpp"

namespace elsim::test {

/// Returns a run of four one-GPU replicas of a tiny model, with steps of 10 s and a free checkpoint every 600
/// s. Detection takes 5 s, a regroup 30 s, a respawn 90 s and a restart 500 s.
inline job::Outcome run_of_replicas(const Sets& more) {
  return run_of(
      plain(Sets{"model.per_layer={forward: 1s, backward: 1.5s, params: 4, output: 0B}", "layout={dp: 4}",
                 "training.global_batch=4", "cluster.storage={write: 1PB/s, read: 1PB/s}",
                 "cluster.inter_node.bandwidth=1PB/s", "policies.p.checkpoint={every: 600s, mode: blocking}",
                 "recovery={detect: 5s, regroup: 30s, respawn: 90s, restart: 500s}"} +
            more));
}

/// Returns the seconds for which failures and changes kept the job from training.
inline double downtime_of(const job::Outcome& run) {
  using enum Phase;
  Time sum{};
  for (const Phase phase : {detect, waiting, regroup, restart, transfer, load}) sum += run.time[phase];
  return seconds(sum);
}

inline job::Reconfiguration::Result first_resumption(const job::Outcome& run) {
  return run.reconfigurations.at(0).result.value();
}

inline Approx about(double seconds) { return Approx(seconds).margin(1e-3); }

}  // namespace elsim::test
