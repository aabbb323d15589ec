#pragma once

// The keys and the readers of a scenario's sections. Each section has a file of its own.

#include <memory>

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/calibration.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

Key model_key();
Key cluster_key();
Key training_key();
Key layout_key();
Key until_key();
Key events_key();

/// Reads `cluster`, and enters the GPU's generation in the calibration.
Cluster read_cluster(const Value& given, Calibration& calibration);
/// Reads a count of the kind that people abbreviate in powers of two. `128k` is ambiguous, and so refused.
int read_size(const Value& value, int most);
/// Reads `training`, and enters its framework in the calibration. `step_time` needs the layout, and is left
/// to the caller.
Training read_training(const Value& section, const Gpu& gpu, Calibration& calibration);
/// Reads `model`, and notes any fitted constants that it inherits from other hardware.
std::shared_ptr<const Model> read_model(const Value& given, const Workload& workload,
                                        const Calibration& calibration, std::vector<std::string>& notes);
/// Reads `layout` into a spec that already has its workload.
void read_layout(const Value& section, planner::JobSpec& spec, std::vector<std::string>& notes);
/// Reads the part of `layout` that says how the model is cut: tp, pp and dp, `stages` or `pipelines`.
Layout read_shape(const Value& section, const Workload& workload, const ParallelOptions& options);
/// Reads `until`, `failures` and `events` into a spec that already has its workload.
void read_timeline(const Value& scenario, planner::JobSpec& spec, std::vector<std::string>& notes);

inline constexpr int longest_sequence = 1 << 26;
inline constexpr int most_layers = 4096;
inline constexpr int most_gpus = 1 << 20;

/// Adds a note for each rule of the framework that the stated layout or the training's settings break.
void note_framework_rules(const std::string& framework, const Value& root, const planner::JobSpec& spec,
                          std::vector<std::string>& notes);
Recompute read_recompute(const Value& value);
/// Returns the word or the modules that a scenario gives for it, leaving out any count of layers.
Keys words_of(Recompute recompute);
/// Describes it for a table: "full", "norms+activation" or "4-layer".
std::string to_text(Recompute recompute);
inline const Choices<Schedule> schedule_words{{"1f1b", Schedule::one_f_one_b},
                                              {"gpipe", Schedule::gpipe},
                                              {"interleaved", Schedule::interleaved},
                                              {"zero-bubble", Schedule::zero_bubble},
                                              {"dualpipe", Schedule::dualpipe}};
inline const Choices<Axis> axis_words{{"tp", Axis::tp}, {"cp", Axis::cp}, {"dp", Axis::dp}, {"pp", Axis::pp}};

}  // namespace elsim::scenario
