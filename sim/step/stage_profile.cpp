// Implements `profile_stages` (see profile.hpp).

#include "sim/layout/shard_map.hpp"
#include "sim/layout/shares.hpp"
#include "sim/step/pass_time.hpp"
#include "sim/step/profile.hpp"

namespace elsim::inline step {
namespace {

/// The sum of all of a worker's passes of one kind in a step.
struct PassTotals {
  Seconds time;
  std::array<Exchange, 3> exchanges;  // Those of tp, cp and ep, in the order of `Traffic`.
};

PassTotals passes_of_step(const Placement& placement, PassTimer& timer, const Worker& worker, Pass::Kind kind,
                          bool recomputes = true) {
  std::map<int, int> microbatches;  // How many there are of each size.
  for (int microbatch = 0; microbatch < placement.layout().microbatches(); ++microbatch)
    ++microbatches[placement.sequences(worker.first_lane, worker.end_lane, microbatch)];
  PassTotals totals;
  for (const auto& [sequences, all] : microbatches) {
    PassShape shape = placement.layout().shape(worker.stage, sequences);
    if (!recomputes) shape.recompute = Recompute::none;
    for (OperatorChoice& choice : shape.operators) choice.recomputed &= recomputes;
    const double count = all * (placement.layout().is_bidirectional() ? 0.5 : 1);
    for (const BlockRange chunk : placement.layout().chunks_of(worker.stage)) {
      const PassTime pass = timer.time(shape, chunk, kind);
      totals.time += (pass.compute + traffic_of(placement.workload(), shape, pass)) * count;
      for (std::size_t i = 0; const Exchange& each : {pass.tp, pass.cp, pass.ep}) {
        totals.exchanges[i].count += each.count * count;
        totals.exchanges[i++].tensor += each.tensor * count;
      }
    }
  }
  return totals;
}

/// Returns the number of one GPU's sends to the holders of a copy in a step, and their total size.
std::pair<double, Bytes> sends_of(const Placement& placement, const ReplicationPlan& replication,
                                  const Copy& copy, double steps_between_snapshots) {
  const Worker& worker = placement.workers()[copy.worker];
  if (replication.takes_snapshots()) {
    const Bytes all = size_of(placement.workload(), copy_shards(placement, replication, copy));
    return {1 / steps_between_snapshots,
            all / static_cast<double>(worker.gpus.size()) / steps_between_snapshots};
  }
  const GradientSends sends = gradient_sends(placement, replication, worker.stage);
  const int early = (placement.layout().microbatches() - 1) / copy.every;
  return {early + 1, sends.sum * early + sends.reduced};
}

}  // namespace

std::vector<StageProfile> profile_stages(const Placement& placement, const ReplicationPlan& replication,
                                         Seconds step, double steps_between_snapshots,
                                         std::array<TrafficProfile, traffic_kinds.size()>& traffic) {
  const Workload& workload = placement.workload();
  PassTimer timer(workload);
  std::vector<StageProfile> stages;
  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Worker& worker = placement.worker(0, stage);  // No replica has a larger batch than the first.
    const PassTotals forward = passes_of_step(placement, timer, worker, Pass::Kind::forward);
    const PassTotals backward = passes_of_step(placement, timer, worker, Pass::Kind::backward);
    const Seconds plain = passes_of_step(placement, timer, worker, Pass::Kind::backward, false).time;
    const Seconds update =
        workload.model->update_time(held_shares(*workload.model, placement.layout(), stage).moments);
    stages.push_back({forward.time, plain + update * workload.compute_scale, backward.time - plain});
    for (std::size_t i = 0; i < forward.exchanges.size(); ++i) {
      note_messages(traffic[i], forward.exchanges[i].count + backward.exchanges[i].count,
                    forward.exchanges[i].tensor + backward.exchanges[i].tensor);
    }
  }
  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Worker& worker = placement.worker(0, stage);
    std::pair<double, Bytes> all;
    for (const Copy& copy : replication.copies_of(placement.index(worker))) {
      const auto [count, bytes] = sends_of(placement, replication, copy, steps_between_snapshots);
      all = {all.first + count, all.second + bytes};
      Route route = placement.fabric().between(worker.gpus, copy.holders);
      route.merge();
      Seconds slowest;
      for (const auto& [_, use] : route.links)
        slowest = std::max(slowest, bytes * static_cast<double>(worker.gpus.size()) / route.streams *
                                        use.streams / use.bandwidth);
      std::optional<Seconds>& time = stages[stage].sends[std::min(copy.buffer, 1)];
      time = time.value_or(Seconds{}) + route.latency * count + slowest;
      const Worker* holder = placement.worker_on(copy.holders.front());
      if (replication.runs_forward && holder != nullptr)
        stages[holder->stage].recompute += stages[stage].forward;
    }
    note_messages(traffic[static_cast<std::size_t>(Traffic::redundancy)], all.first, all.second);
  }
  for (StageProfile& stage : stages)
    stage.idle = std::max(step - stage.forward - stage.backward - stage.recompute, Seconds{});
  return stages;
}

}  // namespace elsim::inline step
