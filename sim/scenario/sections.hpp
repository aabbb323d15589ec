#pragma once

// The readers of a scenario's sections, one file each.

#include <memory>

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/calibration.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

inline constexpr int longest_sequence = 1 << 26;

/// Sets the calibration's generation.
Cluster read_cluster(const Value& given, Calibration& calibration);
/// A count of the kind that people abbreviate in powers of two, so that `128k` is refused.
int read_size(const Value& value, int most);
/// Sets its framework. `step_time` is left to the caller, since it needs the layout.
Training read_training(const Value& section, const Gpu& gpu, Calibration& calibration);
/// Adds notes on constants that the model inherits.
std::shared_ptr<const Model> read_model(const Value& given, const Workload& workload,
                                        const Calibration& calibration, std::vector<std::string>& notes);
/// Fills in the layout and its conventions; the workload must be there.
void read_layout(const Value& section, planner::JobSpec& spec, std::vector<std::string>& notes);
/// Fills in `until`, `failures` and `events` from the whole scenario; the workload must be there.
void read_timeline(const Value& scenario, planner::JobSpec& spec, std::vector<std::string>& notes);

inline constexpr int most_layers = 4096;
inline constexpr int most_gpus = 1 << 20;

inline const Choices<Recompute> recompute_words{
    {"none", Recompute::none}, {"selective", Recompute::selective}, {"full", Recompute::full}};
inline const Choices<Schedule> schedule_words{{"1f1b", Schedule::one_f_one_b},
                                              {"gpipe", Schedule::gpipe},
                                              {"interleaved", Schedule::interleaved},
                                              {"zero-bubble", Schedule::zero_bubble}};
inline const Choices<Axis> axis_words{{"tp", Axis::tp}, {"cp", Axis::cp}, {"dp", Axis::dp}, {"pp", Axis::pp}};

}  // namespace elsim::scenario
