// Periodic checkpoints, in each of the modes that `CheckpointMode` describes.

#include <algorithm>

#include "policies/checkpoint/daly.hpp"
#include "policies/policies.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::policies {
namespace {

// What `auto` means where there is no failure rate to go by.
constexpr Seconds interval_without_mtbf{30 * 60};
constexpr double most_steps = 1e15;

class Periodic final : public policy::Checkpointing {
 public:
  Periodic(const scenario::Value& options, policy::CheckpointMode mode) : saving_{.mode = mode} {
    options.allow({"every", "mode", "write_time", "read_time", "max_overhead", "on_notice", "load"});
    read_every(options["every"]);
    if (options["write_time"]) saving_.write_time = options["write_time"].time();
    if (options["read_time"]) saving_.read_time = options["read_time"].time();
    if (options["max_overhead"]) max_overhead_ = options["max_overhead"].share(scenario::Zero::refused);
    saving_.load = options["load"].otherwise("once").choice<transfer::Load>(
        {{"once", transfer::Load::once}, {"each", transfer::Load::each}});
    saving_.on_notice = options["on_notice"].otherwise("false").boolean();
    if (max_overhead_ && !saving_.periodic)
      options["max_overhead"].fail("sets how often to write, and `every` is never; keep one of the two");
  }

  policy::CheckpointOptions saving() const override { return saving_; }

  policy::Interval interval(std::optional<Seconds> mtbf,
                            const std::function<policy::CheckpointCost()>& cost) const override {
    if (max_overhead_) {
      // As in CheckFreq (Mohan et al., FAST 2021): as often as the overhead allows.
      const policy::CheckpointCost each = cost();
      policy::Interval interval = stated_.value_or(policy::Interval{});
      interval.time = std::max(interval.time, each.delay / *max_overhead_ - each.stall);
      return interval;
    }
    if (stated_) return *stated_;
    if (!mtbf) return {.time = interval_without_mtbf};
    const policy::CheckpointCost each = cost();
    // However little a checkpoint delays training, the store is left idle for half of the time.
    return {.time = std::max(daly_interval(each.delay, *mtbf), 2 * each.write - each.stall)};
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
      saving_.periodic = false;
    } else if (text != "auto") {
      every.fail("expected a time such as 30min, a count such as '500 steps', auto or never, not '" + text +
                 "'");
    }
  }

  policy::CheckpointOptions saving_;
  std::optional<policy::Interval> stated_;
  std::optional<double> max_overhead_;
};

}  // namespace

std::shared_ptr<const policy::Checkpointing> blocking_checkpoints(const scenario::Value& options) {
  return std::make_shared<Periodic>(options, policy::CheckpointMode::blocking);
}

std::shared_ptr<const policy::Checkpointing> async_checkpoints(const scenario::Value& options) {
  return std::make_shared<Periodic>(options, policy::CheckpointMode::async);
}

std::shared_ptr<const policy::Checkpointing> lazy_checkpoints(const scenario::Value& options) {
  return std::make_shared<Periodic>(options, policy::CheckpointMode::lazy);
}

}  // namespace elsim::policies
