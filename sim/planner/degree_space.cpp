#include "sim/planner/degree_space.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "sim/planner/bounds.hpp"

namespace elsim::planner {
namespace {

constexpr int largest_micro_batch = 64;
// A larger micro-batch size must be a power of two, or cut a replica's batch into only a few micro-batches.
constexpr int largest_odd_micro_batch = 8;
constexpr int few_microbatches = 4;
constexpr int largest_cp = 64;
constexpr int chunks_tried = 8;
constexpr int widest_tp_in_nodes = 8;
constexpr int narrowest = 4;  // A narrow stage has at least a quarter of the GPUs of a wide one.

// Uneven stage widths are tried only up to these sizes. In a larger job, whole replicas and stages are small
// enough units to use nearly all nodes.
constexpr int most_nodes_narrowed = 64;
constexpr int most_stages_narrowed = 16;
constexpr int most_stages_swapped = 4;

bool tiles(int size, int block) { return block % size == 0 || size % block == 0; }

}  // namespace

DegreeSpace::DegreeSpace(SearchContext& context, bool last_resort)
    : context_(context), last_resort_(last_resort) {
  const int experts = std::max(workload_.model->experts(), 1);
  for (const int tp : tp_choices()) {
    for (const int cp : cp_choices(tp)) {
      for (const int etp : etp_choices(tp, cp)) {
        for (int ep = 1; ep <= std::min(experts, gpus_ / (etp > 0 ? etp : tp * cp)); ++ep) {
          if (pins_.ep ? ep == pins_.ep : experts % ep == 0)
            add_worker({.tp = tp, .cp = cp, .ep = ep, .etp = etp});
        }
      }
    }
  }
}

std::vector<int> DegreeSpace::tp_choices() const {
  if (pins_.tp) return {*pins_.tp};
  const int domain = workload_.cluster.gpus_per_nvlink_domain();
  const int widest =
      last_resort_ ? std::max(domain, widest_tp_in_nodes * workload_.cluster.gpus_per_node) : domain;
  std::vector<int> choices;
  for (int tp = 1; tp <= std::min(widest, gpus_); ++tp) {
    if (gpus_ <= domain || tiles(tp, domain)) choices.push_back(tp);
  }
  return choices;
}

/// Experts are split like the other layers, or not at all, unless the scenario gives their tp.
std::vector<int> DegreeSpace::etp_choices(int tp, int cp) const {
  const int stated = context_.space.options.etp;
  if (stated > 0 || workload_.model->experts() == 0 || tp * cp == 1) return {stated};
  return {0, 1};
}

std::vector<int> DegreeSpace::cp_choices(int tp) const {
  if (pins_.cp) return {*pins_.cp};
  std::vector<int> choices;
  for (int cp = 1; cp <= std::min(largest_cp, gpus_ / tp); cp *= 2) choices.push_back(cp);
  return choices;
}

/// Returns the powers of two, and some other sizes that leave the last micro-batch full or nearly full.
std::vector<int> DegreeSpace::micro_batch_choices(int sequences) const {
  if (pins_.micro_batch) return {*pins_.micro_batch};
  std::vector<int> choices;
  for (int size = 1; size <= std::min(sequences, largest_micro_batch); ++size) {
    const bool even_out =
        size == divide_up(sequences, divide_up(sequences, size)) && sequences < size * size * 4;
    if (std::has_single_bit(static_cast<unsigned>(size)) ||
        (even_out && sequences <= size * few_microbatches) ||
        (size <= largest_odd_micro_batch && (even_out || sequences % size == 0)))
      choices.push_back(size);
  }
  return choices;
}

/// Returns the most chunks that the model can be cut into. The embedding and the head can each be a chunk of
/// their own.
int DegreeSpace::most_chunks() const {
  const Model& model = *workload_.model;
  return model.layers() + (model.params({0, 1}).total() > 0 ? 2 : 0);
}

std::vector<int> DegreeSpace::chunk_choices(int pp) const {
  if (pins_.chunks) return {*pins_.chunks};
  const Schedule schedule = context_.space.options.schedule;
  std::vector<int> choices{1};
  if (pp == 1 || schedule == Schedule::gpipe || splits_backward(schedule)) return choices;
  for (int chunks = 2; chunks <= std::min(chunks_tried, most_chunks() / pp); ++chunks)
    choices.push_back(chunks);
  return choices;
}

const LayerCosts* DegreeSpace::fastest_costs(const ParallelDegrees& degrees, int sequences) {
  return context_.costs_cache.find(sequences, degrees.tp, degrees.cp, degrees.experts(),
                                   pins_.recompute.value_or(Recompute::none));
}

void DegreeSpace::add_worker(ParallelDegrees degrees) {
  std::optional<Worker> worker;
  for (int size = pins_.micro_batch.value_or(1);
       size <= pins_.micro_batch.value_or(std::min(batch_, largest_micro_batch)); size *= 2) {
    const LayerCosts* costs = fastest_costs(degrees, size);
    if (costs == nullptr) continue;
    const Seconds time = costs->time(0, workload_.model->layers() + 2, 1) / size;
    if (!worker) worker = {degrees, time, size};
    worker->per_sequence = std::min(worker->per_sequence, time);
  }
  if (worker) workers_.push_back(*worker);
}

std::optional<PassShape> DegreeSpace::any_shape() {
  if (workers_.empty()) return std::nullopt;
  return fastest_costs(workers_.front().degrees, workers_.front().least_micro_batch)->shape;
}

/// Returns the number that dp must be a multiple of, to suit ep and the ZeRO shard group.
int DegreeSpace::dp_step(const ParallelDegrees& degrees) const {
  const int group = context_.space.options.shard_group;
  const int width = degrees.tp * degrees.cp;
  return std::lcm(degrees.etp > 0 ? std::lcm(degrees.etp * degrees.ep, width) / width : degrees.ep,
                  std::max(group / std::gcd(group, degrees.cp), 1));
}

void DegreeSpace::add_grids(const Worker& worker, std::vector<BoundedDegrees>& grids) const {
  ParallelDegrees degrees = worker.degrees;
  degrees.zero = highest_zero_;
  const int width = degrees.tp * degrees.cp;
  const int step = dp_step(degrees);
  const int per_node = workload_.cluster.gpus_per_node;
  const int aligned = std::lcm(step, per_node / std::gcd(per_node, width));
  // A larger dp helps only if it gives the busiest replica fewer sequences, or lets stages fill whole nodes.
  std::vector<int> replicas;
  for (int dp = step; dp <= std::min(batch_, gpus_ / width); dp += step) {
    const auto gains = [&](int by) {
      return dp % by == 0 && (dp == by || divide_up(batch_, dp) < divide_up(batch_, dp - by));
    };
    if (pins_.dp ? dp == pins_.dp : gains(step) || gains(aligned) || gains(2 * step)) replicas.push_back(dp);
  }
  const int longest = std::min(most_chunks() / pins_.chunks.value_or(1), gpus_);
  for (degrees.pp = pins_.pp.value_or(1); degrees.pp <= std::min(pins_.pp.value_or(longest), longest);
       ++degrees.pp) {
    if (context_.space.options.schedule == Schedule::dualpipe && degrees.pp % 2 != 0) continue;
    degrees.chunks = chunk_choices(degrees.pp).back();
    const auto add = [&](int dp) {
      degrees.dp = dp;
      if (state_fits(context_, degrees))
        grids.push_back({spread_bound(context_, degrees, worker.per_sequence), degrees});
    };
    const int most = std::min(gpus_ / width / degrees.pp, batch_) / step * step;
    // The largest dp that fits is also tried, because it has the smallest ZeRO shards.
    if (most > 0 && !pins_.dp && !std::ranges::binary_search(replicas, most)) add(most);
    const double shortest =
        has_free_widths(context_.space, degrees.pp) ? 1 + (degrees.pp - 1.0) / narrowest : degrees.pp;
    for (const int dp : replicas) {
      if (shortest * width * dp <= gpus_) add(dp);
    }
  }
}

std::vector<BoundedDegrees> DegreeSpace::grids() {
  std::vector<BoundedDegrees> all;
  for (const Worker& worker : workers_) add_grids(worker, all);
  return all;
}

bool has_free_widths(const SearchSpace& space, int pp) {
  // Under DualPipe, a narrow stage would differ from its mirror.
  return space.uneven && space.options.schedule != Schedule::dualpipe && stages_come_last(space.options) &&
         space.nodes <= most_nodes_narrowed && pp <= most_stages_narrowed;
}

/// Returns the narrowings for a grid that already fits the GPUs. One is no narrowing at all. In a short
/// pipeline, the first or last stage may also halve dp and double tp, which cuts the dp traffic of the
/// embedding or the head.
std::vector<Narrowing> DegreeSpace::dp_for_tp_swaps(const ParallelDegrees& grid) const {
  const bool allowed = has_free_widths(context_.space, grid.pp) && !pins_.tp && !pins_.dp && grid.pp > 1 &&
                       grid.pp <= most_stages_swapped;
  if (!allowed || grid.dp % (2 * dp_step(grid)) != 0 ||
      workload_.cluster.gpus_per_nvlink_domain() % (2 * grid.tp) != 0)
    return {{}};
  return {{}, {1, 1, 2, false, 2}, {1, 1, 2, true, 2}};
}

/// Returns the ways to fit the grid onto the available GPUs, each with as few narrow stages as possible.
std::vector<Narrowing> DegreeSpace::narrowings(const ParallelDegrees& grid) const {
  const int width = grid.tp * grid.cp * grid.dp;
  const auto beyond = static_cast<int>(std::int64_t{width} * grid.pp - gpus_);
  if (beyond <= 0) return dp_for_tp_swaps(grid);
  std::vector<Narrowing> all;
  for (int by = 2; by <= narrowest; ++by) {
    if (width % by != 0) continue;
    const int stages = divide_up(beyond, width - width / by);
    if (stages >= grid.pp) continue;
    for (const bool in_front : {false, true}) {
      // Narrow stages at the front must not shift the later tp groups so that they straddle nodes.
      if (!pins_.tp && grid.etp == 0 && grid.tp % by == 0 &&
          (!in_front || stages * (width / by) % grid.tp == 0))
        all.push_back({stages, by, 1, in_front});
      if (!pins_.dp && grid.dp % (by * dp_step(grid)) == 0) all.push_back({stages, 1, by, in_front});
    }
  }
  return all;
}

std::vector<BoundedDegrees> DegreeSpace::schedules(const ParallelDegrees& grid) {
  std::vector<BoundedDegrees> all;
  const std::vector<Narrowing> narrow = narrowings(grid);
  if (narrow.empty()) return all;
  const std::vector<int> chunks = chunk_choices(grid.pp);
  ParallelDegrees degrees = grid;
  for (const int size : micro_batch_choices(divide_up(batch_, grid.dp))) {
    degrees.micro_batch = size;
    for (const Narrowing& narrowing : narrow) {
      degrees.narrowing = narrowing;
      for (const int count : chunks) {
        degrees.chunks = count;
        if (const auto bound = layer_bound(context_, degrees)) all.push_back({*bound, degrees});
      }
    }
  }
  return all;
}

std::vector<BoundedDegrees> DegreeSpace::shardings(const BoundedDegrees& schedule) {
  ParallelDegrees degrees = schedule.degrees;
  std::vector<BoundedDegrees> all;
  const int highest = degrees.dp * degrees.cp == 1 ? lowest_zero_ : highest_zero_;
  for (degrees.zero = lowest_zero_; degrees.zero <= highest; ++degrees.zero) {
    if (const auto bound = sharded_bound(context_, degrees, schedule.bound)) all.push_back({*bound, degrees});
  }
  return all;
}

std::vector<ParallelDegrees> DegreeSpace::least_memory() {
  std::vector<ParallelDegrees> all;
  for (const Worker& worker : workers_) {
    ParallelDegrees degrees = worker.degrees;
    degrees.micro_batch = worker.least_micro_batch;
    degrees.chunks = pins_.chunks.value_or(1);
    degrees.zero = highest_zero_;
    for (degrees.pp = 1; degrees.pp * degrees.chunks <= most_chunks(); ++degrees.pp) {
      const int most = std::min(gpus_ / (degrees.tp * degrees.cp) / degrees.pp, batch_);
      degrees.dp = pins_.dp.value_or(most / dp_step(degrees) * dp_step(degrees));
      const bool allowed = pins_.pp.value_or(degrees.pp) == degrees.pp && degrees.dp % dp_step(degrees) == 0;
      if (allowed && degrees.dp > 0 && degrees.dp <= most) all.push_back(degrees);
    }
  }
  return all;
}

}  // namespace elsim::planner
