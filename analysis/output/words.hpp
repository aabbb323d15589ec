#pragma once

// The wording of results, which tables, documents and plots share.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/job/outcome.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::output {

inline constexpr std::array<const char*, phase_count> phase_words{
    "useful",  "degraded", "redundancy", "checkpoint", "lost_work", "detect",
    "waiting", "regroup",  "restart",    "transfer",   "load"};
/// The phases as plots name them.
inline constexpr std::array<const char*, phase_count> phase_labels{
    "useful work",       "slower steps", "redundant sends", "checkpoints",  "lost work", "detection",
    "waiting for nodes", "regrouping",   "restarting",      "moving state", "loading"};
inline const char* label(Phase phase) { return phase_labels[static_cast<std::size_t>(phase)]; }
inline constexpr std::array source_words{"peer", "replica", "checkpoint", "scratch"};
inline constexpr std::array cause_words{"failure", "resize", "grow", "notice", "evict", "maintenance"};
inline constexpr std::array fault_words{"fail", "crash", "hang", "flap", "corrupt", "maintain"};
inline constexpr std::array rung_words{"regroup", "respawn", "restart"};
inline constexpr std::array tier_words{"gpu", "host", "disk", "storage"};
inline constexpr std::array traffic_words{"tp", "cp", "ep", "dp", "pp", "redundancy", "offload"};

inline const char* word(Phase phase) { return phase_words[static_cast<std::size_t>(phase)]; }
inline const char* word(state::Source source) { return source_words[static_cast<std::size_t>(source)]; }
inline const char* word(policy::Cause cause) { return cause_words[static_cast<std::size_t>(cause)]; }
inline const char* word(faults::FaultClass fault) { return fault_words[static_cast<std::size_t>(fault)]; }
inline const char* word(policy::Rung rung) { return rung_words[static_cast<std::size_t>(rung)]; }
inline const char* word(state::Tier tier) { return tier_words[static_cast<std::size_t>(tier)]; }
/// Returns the furthest tier that a recovery reads, or "none" if the job starts over.
inline const char* tier_word(const state::RestorePoint& restore) {
  return restore.source == state::Source::scratch ? "none" : word(restore.tier);
}
inline const char* word(Traffic traffic) { return traffic_words[static_cast<std::size_t>(traffic)]; }

/// The phases that a reconfiguration can have, in the order in which they occur.
inline constexpr std::array reconfiguration_phases{Phase::lost_work, Phase::checkpoint, Phase::detect,
                                                   Phase::waiting,   Phase::regroup,    Phase::restart,
                                                   Phase::transfer,  Phase::load};

/// The phases in which state is written, moved or read.
inline constexpr std::array moving_phases{Phase::checkpoint, Phase::transfer, Phase::load};

/// Returns a count with its noun: "1 node", "3 nodes".
std::string counted(double count, const std::string& noun);
/// Returns a clause about some nodes: "node 3 fails", "nodes 3, 4 fail", "9 nodes fail".
std::string nodes_that(const std::vector<int>& nodes, const char* verb, const char* of_one);
/// Joins one or more names: "a", "a and b", "a, b and c".
std::string list_text(const std::vector<std::string>& names);
/// Returns "under <policy>", or "unprotected" if there is no policy.
std::string protection_text(const std::optional<std::string>& policy);
/// Formats a time as a scenario writes it: "1.5h".
inline std::string time_yaml(Seconds time) {
  std::string text = to_text(time);
  std::erase(text, ' ');
  return text;
}
/// Formats a large count: "6.738 billion".
std::string count_text(double count);
/// Names a range of blocks: "layers 31 to 40".
std::string name_of(BlockRange blocks, const Model& model);
/// Describes changes to the cluster: "nodes 3, 4 fail".
std::string describe(const faults::ClusterChanges& changes);
/// Describes a layout: "tp 4 x pp 8 x dp 2, ZeRO 1, micro-batch 1, 1f1b".
std::string describe(const Layout& layout);
/// Describes the layout in which training resumed, and any state that was lost from live memory.
std::string describe(const job::Reconfiguration::Result& result, const Model& model);
/// Describes a workload: "68.98 billion parameters on 8 nodes of 8 GPUs".
std::string describe(const Workload& workload);

}  // namespace elsim::output
