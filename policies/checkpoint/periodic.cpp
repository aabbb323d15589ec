// Periodic checkpoints to shared storage, in each of the modes that `CheckpointMode` describes, and to any
// tiers on the job's own nodes.

#include <algorithm>
#include <map>

#include "sim/faults/daly.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {
namespace {

// The interval of `auto` when failures have no rate.
constexpr Seconds interval_without_mtbf{30 * 60};
constexpr double most_steps = 1e15;
constexpr int most_kept = 1'000'000;
constexpr int most_copies = 63;

const scenario::Choices<transfer::Load> load_words{{"once", transfer::Load::once},
                                                   {"each", transfer::Load::each}};
const scenario::Choices<state::Tier> tier_words{{"host", state::Tier::host}, {"disk", state::Tier::disk}};
const scenario::Choices<policy::CheckpointMode> mode_words{{"blocking", policy::CheckpointMode::blocking},
                                                           {"async", policy::CheckpointMode::async},
                                                           {"lazy", policy::CheckpointMode::lazy}};

class Periodic final : public policy::Checkpointing {
 public:
  Periodic(const scenario::Value& options, policy::CheckpointMode mode) {
    options_.mode = mode;
    read_every(options["every"], options_);
    if (options["write_time"]) options_.write_time = options["write_time"].time();
    if (options["read_time"]) options_.read_time = options["read_time"].time();
    if (options["max_overhead"]) max_overhead_ = options["max_overhead"].share(scenario::Zero::refused);
    options_.load = options["load"].choice(load_words);
    options_.on_notice = options["on_notice"].boolean();
    if (max_overhead_ && !options_.periodic)
      options["max_overhead"].fail("sets how often to write, and `every` is never; keep one of the two");
    if (const scenario::Value keep = options["keep"]; keep && keep.node().text != "all")
      options_.keep = keep.count(most_kept);
    for (const scenario::Value& item : options["tiers"].items()) read_tier(item);
    std::ranges::sort(options_.node_tiers, {}, &policy::TierOptions::tier);
  }

  const policy::CheckpointOptions& options() const override { return options_; }

  policy::Interval interval(state::Tier tier, std::optional<Seconds> mtbf,
                            const std::function<policy::CheckpointCost()>& cost) const override {
    const auto stated = stated_.find(tier);
    if (max_overhead_ && tier == state::Tier::storage) {
      // CheckFreq (Mohan et al., FAST 2021) writes as often as the overhead allows.
      const policy::CheckpointCost each = cost();
      policy::Interval interval = stated == stated_.end() ? policy::Interval{} : stated->second;
      interval.time = std::max(interval.time, each.delay / *max_overhead_ - each.stall);
      return interval;
    }
    if (stated != stated_.end()) return stated->second;
    if (!mtbf) return {.time = interval_without_mtbf};
    const policy::CheckpointCost each = cost();
    // However little a checkpoint delays training, its tier is left idle for half of the time.
    return {.time = std::max(faults::daly_interval(each.delay, *mtbf), 2 * each.write - each.stall)};
  }

 private:
  void read_every(const scenario::Value& every, policy::TierOptions& tier) {
    const std::string text = every.text();
    const std::optional<double> steps = scenario::parse_count_of(text, {"step", "steps"});
    const std::optional<Seconds> time = scenario::parse_time(text);
    if (steps && *steps <= most_steps) {
      stated_[tier.tier] = {.steps = static_cast<std::int64_t>(*steps)};
    } else if (time && *time > Seconds{}) {
      stated_[tier.tier] = {.time = *time};
    } else if (text == "never") {
      tier.periodic = false;
    } else if (text != "auto") {
      every.fail("expected a time such as 30min, a count such as '500 steps', auto or never, not '{}'", text);
    }
  }

  void read_tier(const scenario::Value& item) {
    policy::TierOptions tier{.tier = item["in"].choice(tier_words),
                             .mode = item["mode"] ? item["mode"].choice(mode_words) : options_.mode,
                             .keep = item["keep"].count(most_kept),
                             .copies = item["copies"].count(0, most_copies)};
    if (std::ranges::count(options_.node_tiers, tier.tier, &policy::TierOptions::tier) > 0)
      item["in"].fail("two tiers lie in the same place; keep one in host and one in disk at most");
    read_every(item["every"], tier);
    if (tier.periodic) options_.node_tiers.push_back(tier);
  }

  policy::CheckpointOptions options_;
  std::map<state::Tier, policy::Interval> stated_;
  std::optional<double> max_overhead_;
};

std::vector<scenario::Key> checkpoint_keys() {
  using scenario::Format;
  const Format tier{{"in", scenario::words(tier_words), scenario::required,
                     "Where the tier lies: in each node's host memory, or on its disks."},
                    {"every", Format::text, "auto",
                     "The tier's own interval, written in the same way. `never` turns the tier off."},
                    {"copies", Format::count, "0", "How many other nodes keep a copy of each node's part."},
                    {"mode", scenario::words(mode_words), scenario::derived("the checkpoint's"),
                     "How long training stands still for the tier."},
                    {"keep", Format::count, "1", "How many complete versions the tier retains."}};
  return {
      {"every", Format::text, "auto",
       "A time, a count such as `500 steps`, `auto` or `never`. It counts the training that the last "
       "checkpoint does not cover, so a recovery from memory or a resize does not start it again."},
      {"write_time", Format::time, scenario::derived("simulated"),
       "The time of a write to storage. Under `async`, the snapshot is its first part."},
      {"read_time", Format::time, scenario::derived("simulated"), "The time of a load from storage."},
      {"max_overhead", Format::number, scenario::unset,
       "A share such as `3.5%`. Checkpoints are written as often as it allows, but no more often than a "
       "stated `every`."},
      {"on_notice", Format::boolean, "false",
       "Whether one more checkpoint is written when a node gets a notice of preemption, after any write "
       "that is under way."},
      {"load", scenario::words(load_words), "once",
       "With `once`, each byte leaves storage once and nodes pass it on to their replicas. With `each`, "
       "every node reads all that it needs.",
       scenario::Affects::inherited, true},
      {"keep", Format::text, scenario::derived("`all`"),
       "How many versions storage retains. Only the rollback after a corruption needs any but the newest."},
      {"tiers", scenario::list(tier), scenario::unset,
       "Further checkpoints [on the job's own nodes](recovery.md#tiers)."}};
}

scenario::CheckpointKind periodic(policy::CheckpointMode mode, const std::string& meaning) {
  return {scenario::word_for(mode_words, mode), static_cast<int>(mode), meaning,
          [mode](const scenario::Value& options, const policy::PolicySpec& /*spec*/) {
            return std::make_shared<Periodic>(options, mode);
          },
          checkpoint_keys()};
}

const scenario::Registration blocking_mode(periodic(policy::CheckpointMode::blocking,
                                                    "Training stops for the whole write."));
const scenario::Registration async_mode(
    periodic(policy::CheckpointMode::async,
             "Training stops for a snapshot to host memory, which is then written in the background."));
const scenario::Registration lazy_mode(
    periodic(policy::CheckpointMode::lazy,
             "The snapshot overlaps the next step's passes, and only the optimizer update waits for it."));

}  // namespace
}  // namespace elsim::policies
