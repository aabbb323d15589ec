// Periodic checkpoints, in each of the modes that `CheckpointMode` describes.

#include <algorithm>

#include "sim/faults/daly.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {
namespace {

// The interval of `auto` when failures have no rate.
constexpr Seconds interval_without_mtbf{30 * 60};
constexpr double most_steps = 1e15;

const scenario::Choices<transfer::Load> load_words{{"once", transfer::Load::once},
                                                   {"each", transfer::Load::each}};

class Periodic final : public policy::Checkpointing {
 public:
  Periodic(const scenario::Value& options, policy::CheckpointMode mode) : options_{.mode = mode} {
    read_every(options["every"]);
    if (options["write_time"]) options_.write_time = options["write_time"].time();
    if (options["read_time"]) options_.read_time = options["read_time"].time();
    if (options["max_overhead"]) max_overhead_ = options["max_overhead"].share(scenario::Zero::refused);
    options_.load = options["load"].choice(load_words);
    options_.on_notice = options["on_notice"].boolean();
    if (max_overhead_ && !options_.periodic)
      options["max_overhead"].fail("sets how often to write, and `every` is never; keep one of the two");
  }

  policy::CheckpointOptions options() const override { return options_; }

  policy::Interval interval(std::optional<Seconds> mtbf,
                            const std::function<policy::CheckpointCost()>& cost) const override {
    if (max_overhead_) {
      // CheckFreq (Mohan et al., FAST 2021) writes as often as the overhead allows.
      const policy::CheckpointCost each = cost();
      policy::Interval interval = stated_.value_or(policy::Interval{});
      interval.time = std::max(interval.time, each.delay / *max_overhead_ - each.stall);
      return interval;
    }
    if (stated_) return *stated_;
    if (!mtbf) return {.time = interval_without_mtbf};
    const policy::CheckpointCost each = cost();
    // However little a checkpoint delays training, storage is left idle for half of the time.
    return {.time = std::max(faults::daly_interval(each.delay, *mtbf), 2 * each.write - each.stall)};
  }

 private:
  void read_every(const scenario::Value& every) {
    const std::string text = every.text();
    const std::optional<double> steps = scenario::parse_count_of(text, {"step", "steps"});
    const std::optional<Seconds> time = scenario::parse_time(text);
    if (steps && *steps <= most_steps) {
      stated_ = {.steps = static_cast<std::int64_t>(*steps)};
    } else if (time && *time > Seconds{}) {
      stated_ = {.time = *time};
    } else if (text == "never") {
      options_.periodic = false;
    } else if (text != "auto") {
      every.fail("expected a time such as 30min, a count such as '500 steps', auto or never, not '" + text +
                 "'");
    }
  }

  policy::CheckpointOptions options_;
  std::optional<policy::Interval> stated_;
  std::optional<double> max_overhead_;
};

scenario::CheckpointKind periodic(const std::string& word, policy::CheckpointMode mode,
                                  const std::string& meaning) {
  using scenario::Format;
  return {word,
          static_cast<int>(mode),
          meaning,
          [mode](const scenario::Value& options, const policy::PolicySpec& /*spec*/) {
            return std::make_shared<Periodic>(options, mode);
          },
          {{"every", Format::text, "auto",
            "A time, a count such as `500 steps`, `auto` or `never`. It counts the training that the last "
            "checkpoint does not cover, so a recovery from memory or a resize does not start it again."},
           {"write_time", Format::time, scenario::derived("simulated"),
            "The time of a write. Under `async`, the snapshot is its first part."},
           {"read_time", Format::time, scenario::derived("simulated"), "The time of a load."},
           {"max_overhead", Format::number, scenario::unset,
            "A share such as `3.5%`. Checkpoints are written as often as it allows, but no more often than a "
            "stated `every`."},
           {"on_notice", Format::boolean, "false",
            "Whether one more checkpoint is written when a node gets a notice of preemption, after any write "
            "that is under way."},
           {"load", scenario::words(load_words), "once",
            "With `once`, each byte leaves storage once and nodes pass it on to their replicas. With `each`, "
            "every node reads all that it needs.",
            scenario::Affects::inherited, true}}};
}

const scenario::Registration blocking_mode(periodic("blocking", policy::CheckpointMode::blocking,
                                                    "Training stops for the whole write."));
const scenario::Registration async_mode(
    periodic("async", policy::CheckpointMode::async,
             "Training stops for a snapshot to host memory, which is then written in the background."));
const scenario::Registration lazy_mode(
    periodic("lazy", policy::CheckpointMode::lazy,
             "The snapshot overlaps the next step's passes, and only the optimizer update waits for it."));

}  // namespace

}  // namespace elsim::policies
