#include "sim/step/symmetry.hpp"

#include <algorithm>
#include <bit>

namespace elsim::inline step {

Folding classes_of(const std::vector<Colour>& pipelines) {
  LinkNumbers numbers;
  std::vector<int> firsts;
  Folding folding(pipelines.size());
  for (int i = 0; i < std::ssize(pipelines); ++i) {
    const int number = numbers.of_colour(pipelines[i]);
    folding[i] = number < std::ssize(firsts) ? firsts[number] : firsts.emplace_back(i);
  }
  return folding;
}

Folding finer_than_both(const Folding& one, const Folding& other) {
  std::vector<Colour> both(one.size());
  std::ranges::transform(one, other, both.begin(), mix);
  return classes_of(both);
}

Folding same_work(const Placement& placement, const ReplicationPlan& replication) {
  std::vector<Colour> colours(placement.pipelines());
  const auto note = [&](const Worker& worker, Colour what) {
    colours[worker.pipeline] = mix(colours[worker.pipeline], what);
  };
  const auto single_out = [&](const Worker& worker) { note(worker, mix(worker.pipeline, 0)); };
  const std::vector<Worker>& workers = placement.workers();
  const std::vector<int> sequences = placement.layout().sequences_by_lane();
  const int microbatches = placement.layout().microbatches();  // Runners beyond this many get no work.
  for (const Worker& worker : workers) {
    note(worker, worker.stage);
    for (int lane = worker.first_lane; lane < worker.end_lane; ++lane) note(worker, sequences[lane]);
    if (worker.absent()) single_out(worker);
    for (const int runner : worker.runners | std::views::take(microbatches)) single_out(workers[runner]);
  }
  for (const Copy& copy : replication.copies) {
    const Worker& source = workers[copy.worker];
    const int within = source.replica % placement.layout().stage(source.stage).dp;
    note(source, mix(mix(source.stage, within), mix(copy.every, copy.holders.size())));
    const Worker* holder = replication.runs_forward ? placement.worker_on(copy.holders.front()) : &source;
    if (holder != nullptr) note(source, holder->stage);
    if (holder != nullptr && holder->pipeline == source.pipeline) continue;
    single_out(source);
    if (holder != nullptr) single_out(*holder);
  }
  return classes_of(colours);
}

Folding same_faults(const Folding& folding, const Placement& placement, const ReplicationPlan& replication,
                    const StepStart& start) {
  std::vector<Colour> colours(folding.begin(), folding.end());
  if (placement.fabric().has_slow()) {
    for (const Worker& worker : placement.workers())
      colours[worker.pipeline] =
          mix(colours[worker.pipeline], std::bit_cast<Colour>(placement.speed(worker)));
  }
  for (const int copy : start.refetch) {
    const int pipeline = placement.workers()[replication.copies[copy].worker].pipeline;
    colours[pipeline] = mix(colours[pipeline], pipeline);
  }
  return classes_of(colours);
}

}  // namespace elsim::inline step
