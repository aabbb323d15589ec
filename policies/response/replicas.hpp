#pragma once

// Layouts for the responses that keep the shape of a pipeline.

#include "policies/response/situation.hpp"

namespace elsim::policies {

/// Whether the pipelines that are left take over the sequences of those that are gone.
enum class Batch : std::uint8_t { same, smaller };

/// Returns the home layout with as many pipelines as the nodes hold, or nothing if that does not fit.
std::optional<Layout> with_most_pipelines(const Situation& situation, Batch batch);
/// Changes only the number of pipelines if that fits, and otherwise returns the most promising layout.
std::optional<Layout> same_shape_or_best(const Situation& situation);

/// Returns the workers that run an absent worker's micro-batches, or none if none can. `absent` is by worker.
using Runners = std::function<std::vector<int>(const Worker& worker, const std::vector<bool>& absent)>;

/// Returns the present layout in that schedule, with stand-ins for the workers on its vacant nodes. If a
/// worker has no stand-in, or whole pipelines can do as much, it returns `with_most_pipelines` instead.
std::optional<Layout> with_stand_ins(const Situation& situation, Schedule schedule,
                                     const std::function<Runners(const Placement& whole)>& runners_in);

}  // namespace elsim::policies
