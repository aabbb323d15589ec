#include "sim/planner/search.hpp"

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "sim/planner/degree_space.hpp"
#include "sim/planner/descent.hpp"
#include "sim/planner/effort.hpp"
#include "sim/planner/split.hpp"

namespace elsim::planner {
namespace {

// Number of passes that polishing may evaluate, for each simulation that the search is allowed.
constexpr double polish_per_trial = 1e5;

/// A best-first search. It repeatedly takes the entry with the lowest bound and refines it by one level; the
/// last level is a simulation.
class Search {
 public:
  Search(SearchContext& context, SearchCache& cache, DegreeSpace& degree_space, const Trial& trial,
         Effort effort)
      : context_(context),
        space_(context.space),
        cache_(cache),
        degree_space_(degree_space),
        trial_(trial),
        effort_(effort),
        most_trials_(std::max(space_.trials, effort.trials)) {
    add(degree_space.grids(), Level::grid);
  }

  std::vector<RankedLayout> run() {
    while (!open_.empty() && trials_ < most_trials_ && worth_listing(open_.top().bound)) {
      const Entry entry = open_.top();
      open_.pop();
      advance(entry);
    }
    std::vector<RankedLayout> leaders;
    for (const Confirmed& confirmed : confirmed_) {
      if (std::ssize(leaders) < space_.leaders) leaders.push_back(confirmed.leader);
    }
    return leaders;
  }

  /// Appends the best layout of each kind that `run` has simulated.
  void list_results(std::vector<Timed>& results) const {
    for (const Confirmed& each : confirmed_)
      results.push_back({drafts_[each.draft].candidate, each.leader.step});
  }

  /// Whether `run` ran out of simulations while a layout that it had not tried could still be the fastest.
  bool was_cut_short() const { return !open_.empty() && could_lead(open_.top().bound); }

  /// Returns whether the policy's traffic adds more than that fraction to the fastest step that `run` found.
  bool has_traffic_above(double fraction) {
    if (confirmed_.empty() || context_.overhead.copies == 0 || context_.overhead.runs_forward) return false;
    LayoutCandidate candidate = drafts_[confirmed_.front().draft].candidate;
    Forecaster forecaster(context_, candidate.degrees);
    forecaster.omit_traffic();
    return confirmed_.front().leader.step > forecaster.forecast(candidate).step * (1 + fraction);
  }

 private:
  /// How far an entry has been refined. The first three levels come from DegreeSpace. A `draft` has its
  /// layers assigned, a `polished` draft has its final split, a `ready` one also accounts for the policy's
  /// sends, and a `deferred` one was queued again with a more cautious bound.
  enum class Level : std::uint8_t { grid, schedule, degrees, draft, polished, ready, deferred };
  struct Entry {
    Seconds bound;
    Level level = Level::grid;
    int index = 0;  // Index into `listed_` for the first three levels, and into `drafts_` for the others.

    bool operator<(const Entry& other) const {
      return std::tuple(bound, other.level, index) > std::tuple(other.bound, level, other.index);
    }
  };
  /// A layout that has been simulated.
  struct Confirmed {
    RankedLayout leader;
    ParallelDegrees degrees;
    double optimism = 1;  // Simulated step time divided by the forecast.
    int draft = 0;
  };

  void add(const std::vector<BoundedDegrees>& prospects, Level level) {
    for (const BoundedDegrees& prospect : prospects) {
      open_.push({prospect.bound, level, static_cast<int>(listed_.size())});
      listed_.push_back(prospect.degrees);
    }
  }

  void add(Draft draft, Level level, double factor = 1) {
    // Uneven and narrowed layouts get a small penalty, so that the simpler layout comes first on a near tie.
    const double handicap = 1 + (draft.candidate.even ? 0 : negligible_gain / 2) +
                            (draft.candidate.degrees.narrowing.stages > 0 ? negligible_gain : 0);
    open_.push({draft.forecast.step * handicap * factor, level, static_cast<int>(drafts_.size())});
    drafts_.push_back(std::move(draft));
  }

  bool could_beat(Seconds bound, int rank) const {
    return std::ssize(confirmed_) <= rank || bound < confirmed_[rank].leader.step * (1 - negligible_gain);
  }
  bool could_lead(Seconds bound) const { return could_beat(bound * trust_, 0); }
  bool worth_listing(Seconds bound) const {
    return could_lead(bound) || could_beat(bound, space_.leaders - 1);
  }

  /// Finds the fastest simulated layout with the same degrees of parallelism and the same batch per replica.
  /// With `same_settings`, the ZeRO stage and the micro-batch size must match too.
  std::vector<Confirmed>::iterator confirmed_like(const ParallelDegrees& degrees,
                                                  bool same_settings = false) {
    const auto sizes = [&](const ParallelDegrees& of) {
      const int sequences = (context_.workload.training.global_batch - 1) / of.dp;
      return std::tuple(of.tp, of.cp, of.ep, of.etp, of.pp, sequences, of.narrowing.tp_of(of.tp),
                        of.narrowing.dp_by, of.narrowing.in_front);
    };
    const auto settings = [](const ParallelDegrees& of) { return std::pair(of.zero, of.micro_batch); };
    return std::ranges::find_if(confirmed_, [&](const Confirmed& other) {
      return sizes(other.degrees) == sizes(degrees) &&
             (!same_settings || settings(other.degrees) == settings(degrees));
    });
  }

  /// Finds the result that a layout with these degrees would replace. If several results are wanted, another
  /// ZeRO stage or micro-batch size counts as a separate result, because it trades time for memory.
  std::vector<Confirmed>::iterator entry_for(const ParallelDegrees& degrees) {
    return confirmed_like(degrees, space_.leaders > 1);
  }

  void advance(const Entry& entry) {
    const ParallelDegrees degrees =
        entry.level < Level::draft ? listed_[entry.index] : drafts_[entry.index].candidate.degrees;
    // If a layout of this kind is already among the results, another matters only if it might be the fastest
    // of all.
    if (entry.level > Level::grid && !could_lead(entry.bound) && entry_for(degrees) != confirmed_.end())
      return;
    switch (entry.level) {
      case Level::grid:
        add(degree_space_.schedules(degrees), Level::schedule);
        break;
      case Level::schedule:
        add(degree_space_.shardings({entry.bound, degrees}), Level::degrees);
        break;
      case Level::degrees:
        draft(degrees);
        break;
      case Level::draft:
        finish(degrees);
        break;
      case Level::polished:
        add_sends(std::move(drafts_[entry.index]));
        break;
      default:
        confirm(entry);
    }
  }

  Drafts& drafts_of(const ParallelDegrees& degrees) {
    const auto [entry, added] =
        cache_.drafts.try_emplace({degrees, space_.pins.recompute, context_.overhead, context_.room});
    Drafts& drafts = entry->second;
    if (!added) return drafts;
    Forecaster forecaster(context_, degrees);
    if (forecaster.refused()) return drafts;
    const int layers = context_.workload.model->layers();
    drafts.balanced = balanced_split(forecaster, degrees, layers);
    if (!drafts.balanced || degrees.narrowing.stages > 0) return drafts;
    LayoutCandidate even(degrees);
    even.make_even(layers);
    if (forecaster.fit(even) == Bytes{}) {
      const bool same = even.stages == drafts.balanced->candidate.stages && degrees.chunks == 1;
      const Forecast forecast = same ? drafts.balanced->forecast : forecaster.forecast(even);
      drafts.even = {std::move(even), forecast};
    }
    return drafts;
  }

  void draft(const ParallelDegrees& degrees) {
    const Drafts& drafts = drafts_of(degrees);
    if (drafts.even) add(*drafts.even, Level::polished);
    if (drafts.balanced && space_.uneven && degrees.pp > 1) {
      // With many micro-batches only the slowest stage matters, and the balanced split already minimizes its
      // time, so polishing is expected to gain less.
      const double microbatches =
          1.0 * context_.workload.training.global_batch / degrees.dp / degrees.micro_batch;
      add(*drafts.balanced, Level::draft,
          1 - effort_.polish_gain * std::min(degrees.pp / microbatches / degrees.chunks, 1.0));
    }
  }

  void finish(const ParallelDegrees& degrees) {
    Drafts& drafts = drafts_of(degrees);
    const bool polishes = polished_ < polish_per_trial * most_trials_;
    if (polishes && drafts.balanced && !drafts.polished) {
      const double before = context_.path.work();
      Forecaster forecaster(context_, degrees);
      Draft& draft = drafts.polished.emplace(*drafts.balanced);
      while (move_one_layer(forecaster, draft) && context_.path.work() - before < polish_per_trial) {
      }
      drafts.polishing = context_.path.work() - before;
    }
    if (polishes) polished_ += drafts.polishing + polish_per_trial / 100;
    const std::optional<Draft>& draft = polishes ? drafts.polished : drafts.balanced;
    if (draft && draft->forecast.fits()) add(*draft, Level::polished);
  }

  /// Updates the draft's forecast with the policy's gradient sends, and queues it for simulation. The send
  /// interval may depend on the layout, so the policy has to be asked.
  void add_sends(Draft draft) {
    const Layout layout = to_layout(context_.workload, draft.candidate, space_.options);
    if (layout_error(context_.workload, layout)) return;
    // A layout on a single node would win because it sends no copies, but it would also protect nothing.
    if (context_.protects_nothing(layout) && !degree_space_.is_last_resort()) return;
    if (context_.overhead.sends_gradients()) {
      const Placement placement(context_.workload, layout);
      Forecaster forecaster(context_, draft.candidate.degrees);
      forecaster.adopt_sends(placement, space_.replicate(placement));
      draft.forecast = forecaster.forecast(draft.candidate);
    }
    add(std::move(draft), Level::ready);
  }

  void confirm(const Entry& entry) {
    const Draft& draft = drafts_[entry.index];
    const ParallelDegrees& degrees = draft.candidate.degrees;
    // If a similar layout with the same traffic has been simulated, this forecast is probably too optimistic
    // by a similar factor. The entry is queued again with a corrected bound.
    const auto sibling = confirmed_like(degrees);
    double optimism = families_.optimism(degrees);
    if (sibling != confirmed_.end() && sibling->degrees.zero == degrees.zero &&
        sibling->degrees.chunks == degrees.chunks)
      optimism = sibling->optimism;
    if (entry.level == Level::ready && (sibling != confirmed_.end() || optimism > 1)) {
      open_.push({entry.bound * std::max(1 + (optimism - 1) * 0.7, 1.0), Level::deferred, entry.index});
      return;
    }
    // The remaining simulations go to filling the result list before they go to improving an existing result.
    const auto known = entry_for(degrees);
    if (known != confirmed_.end() && most_trials_ - trials_ <= space_.leaders - std::ssize(confirmed_))
      return;
    Layout layout = to_layout(context_.workload, draft.candidate, space_.options);
    if (std::ranges::count(tried_, layout) > 0) return;
    const double passes = passes_in(context_.workload, layout);
    if (passes_ + passes > space_.passes && !could_lead(entry.bound)) {
      open_ = {};
      return;
    }
    tried_.push_back(layout);
    const std::optional<Seconds> step = trial_(layout, context_.room);
    if (!step) return;
    ++trials_;
    passes_ += passes;
    families_.note(degrees, *step / draft.forecast.step);
    if (effort_.pessimism) trust_ = std::min(trust_, *step / draft.forecast.step - *effort_.pessimism);
    if (known != confirmed_.end() && *step >= known->leader.step) return;
    if (known != confirmed_.end()) confirmed_.erase(known);
    const auto place = std::ranges::upper_bound(confirmed_, *step, {},
                                                [](const Confirmed& other) { return other.leader.step; });
    confirmed_.insert(place, {{std::move(layout), *step}, degrees, *step / draft.forecast.step, entry.index});
  }

  SearchContext& context_;
  const SearchSpace& space_;

  SearchCache& cache_;
  DegreeSpace& degree_space_;
  const Trial& trial_;
  Effort effort_;
  int most_trials_;
  std::priority_queue<Entry> open_;
  std::vector<ParallelDegrees> listed_;
  std::vector<Draft> drafts_;
  std::vector<Layout> tried_;
  Families families_;
  std::vector<Confirmed> confirmed_;  // The results so far, fastest first.
  double trust_ = effort_.trust;      // No layout is expected to be faster than its bound times this.
  int trials_ = 0;
  double passes_ = 0;
  double polished_ = 0;
};

/// Returns the effort of a second search, if the first one leaves doubt.
std::optional<Effort> further_effort(Search& first, const SearchSpace& space) {
  using When = SearchSpace::When;
  if (space.searches_again == When::in_any_doubt &&
      (first.was_cut_short() || first.has_traffic_above(some_traffic)))
    return utmost_effort(space.trials);
  if (space.searches_again == When::under_heavy_traffic && first.has_traffic_above(heavy_traffic))
    return heavy_traffic_effort;
  return std::nullopt;
}

/// Returns the fastest layouts, after as many searches as the space allows.
std::vector<RankedLayout> leaders_in(SearchContext& context, SearchCache& cache, DegreeSpace& degree_space,
                                     const Trial& trial) {
  const SearchSpace& space = context.space;
  std::vector<Timed> results;
  Search first(context, cache, degree_space, trial, usual_effort);
  std::vector<RankedLayout> leaders = first.run();
  first.list_results(results);
  const std::optional<Effort> effort = further_effort(first, space);
  if (effort) {
    Search second(context, cache, degree_space, trial, *effort);
    std::vector<RankedLayout> more = second.run();
    second.list_results(results);
    if (!more.empty() && more.front().step <= leaders.front().step) leaders = std::move(more);
  }
  using When = SearchSpace::When;
  const bool descends = effort ? space.descends != When::never : space.descends == When::in_any_doubt;
  if (leaders.empty() || !descends) return leaders;
  if (std::optional<RankedLayout> better =
          descend(context, trial, results, effort.value_or(usual_effort).descent_passes)) {
    leaders.insert(leaders.begin(), *std::move(better));
    if (std::ssize(leaders) > space.leaders) leaders.pop_back();
  }
  return leaders;
}

/// Explains why the search found no layout, and finds the layout that is closest to fitting.
Ranking shortage_of(SearchContext& context, DegreeSpace& degree_space) {
  const Workload& workload = context.workload;
  const SearchSpace& space = context.space;
  const int gpus = context.gpus();
  std::optional<std::pair<Bytes, Layout>> nearest;
  for (const ParallelDegrees& degrees : degree_space.least_memory()) {
    Forecaster forecaster(context, degrees);
    if (forecaster.refused()) continue;
    LayoutCandidate candidate(degrees);
    candidate.make_even(workload.model->layers());
    const Bytes excess = forecaster.fit(candidate) / degrees.pp;
    if (nearest && excess >= nearest->first) continue;
    Layout layout = to_layout(workload, candidate, space.options);
    if (!layout_error(workload, layout)) nearest = {excess, std::move(layout)};
  }
  if (!nearest) {
    const std::optional<Model::Refusal>& refusal = context.costs_cache.refusal();
    if (!degree_space.any_shape() && refusal) return {.shortage = refusal->reason};
    return {.shortage = fmt::format(
                "no layout of the given sizes can be made of {} GPUs, {} layers and a batch of {}", gpus,
                workload.model->layers(), workload.training.global_batch)};
  }
  const Layout& layout = nearest->second;
  const Placement placement(workload, layout);
  const ReplicationPlan replication = space.replicate ? space.replicate(placement) : ReplicationPlan{};
  const std::optional<std::string> shortage = memory_shortage(
      workload.cluster, memory_by_stage(placement, replication, {space.checkpoints_via_host}));
  if (!shortage) {
    return {.shortage = fmt::format("no layout of the given sizes suits {} GPUs and a batch of {}", gpus,
                                    workload.training.global_batch)};
  }
  return {
      .shortage = fmt::format("no layout fits the memory of {} GPU{}; in the nearest ({}, ZeRO {}), {}", gpus,
                              gpus == 1 ? "" : "s", to_text(layout), layout.options.zero, *shortage),
      .nearest = layout};
}

}  // namespace

std::shared_ptr<SearchCache> new_search_cache(const Workload& workload, const ParallelOptions& options) {
  return std::make_shared<SearchCache>(workload, options);
}

SearchSpace space_within(int nodes, const ParallelOptions& options, bool any_zero) {
  SearchSpace space{.nodes = nodes, .options = options, .raises_zero = true};
  space.pins.cp = options.cp;
  space.pins.chunks = options.chunks;
  if (!any_zero) space.pins.zero = options.zero;
  return space;
}

Ranking rank_layouts(const Workload& workload, const SearchSpace& space, const Trial& trial) {
  const auto cache = space.cache ? space.cache : new_search_cache(workload, space.options);
  SearchContext context{workload, space, cache->costs_cache, cache->path};

  const Bytes plannable = workload.cluster.plannable_memory();
  const Bytes all = workload.cluster.gpu.memory;
  for (const auto& [last_resort, room] :
       {std::pair(false, plannable), std::pair(true, plannable), std::pair(true, all)}) {
    context.room = room;
    DegreeSpace degree_space(context, last_resort);
    if (const std::optional<PassShape> shape = degree_space.any_shape())
      context.overhead = replication_overhead(workload, space, *shape);
    std::vector<RankedLayout> leaders = leaders_in(context, *cache, degree_space, trial);
    if (!leaders.empty()) return {std::move(leaders)};
    if (last_resort && room == all) return shortage_of(context, degree_space);
  }
  return {};
}

}  // namespace elsim::planner
