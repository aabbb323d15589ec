#pragma once

// The words that results use, the same in tables, documents and plots.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/job/outcome.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::output {

inline constexpr std::array<const char*, job::phase_count> phase_words{
    "useful",  "degraded", "redundancy", "checkpoint", "lost_work", "detect",
    "waiting", "regroup",  "restart",    "transfer",   "load"};
inline constexpr std::array source_words{"peer", "replica", "checkpoint", "scratch"};
inline constexpr std::array cause_words{"failure", "resize", "grow", "notice"};
inline constexpr std::array traffic_words{"tp", "cp", "ep", "dp", "pp", "redundancy", "offload"};

inline const char* word(job::Phase phase) { return phase_words[static_cast<std::size_t>(phase)]; }
inline const char* word(state::Source source) { return source_words[static_cast<std::size_t>(source)]; }
inline const char* word(job::Cause cause) { return cause_words[static_cast<std::size_t>(cause)]; }
inline const char* word(Traffic traffic) { return traffic_words[static_cast<std::size_t>(traffic)]; }

/// The phases that a reconfiguration can have, in the order that they come.
inline constexpr std::array reconfiguration_phases{
    job::Phase::lost_work, job::Phase::checkpoint, job::Phase::detect,   job::Phase::waiting,
    job::Phase::regroup,   job::Phase::restart,    job::Phase::transfer, job::Phase::load};

/// "1 node", "3 nodes"
std::string counted(double count, const std::string& noun);
/// "node 3 fails", "nodes 3, 4 fail", "9 nodes fail"
std::string nodes_that(const std::vector<int>& nodes, const char* verb, const char* of_one);
/// "a", "a and b", "a, b and c"
std::string list_text(const std::vector<std::string>& names);
/// "under vanilla", "unprotected"
std::string protection_text(const std::optional<std::string>& policy);
/// "6.738 billion"
std::string count_text(double count);
/// "layers 31 to 40"
std::string name_of(BlockRange blocks, const Model& model);
/// "nodes 3, 4 fail"
std::string describe(const faults::ClusterChanges& changes);
/// "tp 4 x pp 8 x dp 2, ZeRO 1, micro-batch 1, 1f1b"
std::string describe(const Layout& layout);
/// What a reconfiguration went on from, and why it could do no better.
std::string describe(const job::Reconfiguration::Result& result, const Model& model);
/// "68.98 billion parameters on 8 nodes of 8 GPUs"
std::string describe(const Workload& workload);

}  // namespace elsim::output
