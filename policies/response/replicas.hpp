#pragma once

// What the responses have in common that keep the shape of a pipeline.

#include "sim/policy/policy.hpp"

namespace elsim::policies {

/// Whether the pipelines that are left take over the sequences of those that are gone.
enum class Batch : std::uint8_t { same, smaller };

/// The home layout with as many pipelines as the nodes hold; nothing if that does not fit.
std::optional<Layout> with_most_pipelines(const policy::Situation& situation, Batch batch);

/// Who runs an absent worker's micro-batches; nobody if none can. `absent` is by worker.
using Runners = std::function<std::vector<int>(const Worker& worker, const std::vector<bool>& absent)>;

/// The present layout in that schedule, with stand-ins for the workers on its vacant nodes. Where one has
/// none, or whole pipelines can do as much, it is the most pipelines instead.
std::optional<Layout> with_stand_ins(const policy::Situation& situation, Schedule schedule,
                                     const std::function<Runners(const Placement& whole)>& runners_in);

/// For a response that reads from dp peers.
std::optional<std::string> needs_peers(const std::string& name, const policy::RedundancyTraits& redundancy);

}  // namespace elsim::policies
