// The reports of `elsim reconfig`: the cost of one change, or of every change between some cluster sizes.

#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/reconfig/change.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::reconfig {

inline constexpr std::array holder_words{"gpu", "host", "storage", "disk"};
inline constexpr std::array state_words{"weights", "master", "moments"};

/// The phases that a change can have, in the order of their keys. Waiting is that for a spare to get ready.
inline constexpr std::array change_phases{Phase::checkpoint, Phase::detect, Phase::regroup, Phase::restart,
                                          Phase::transfer,   Phase::load,   Phase::waiting};

/// Returns the index in `holder_words` of the kind of memory that the place is.
inline std::size_t holder_at(Place place) {
  if (place.is_storage()) return 2;
  if (place.is_disk()) return 3;
  return place.is_gpu() ? 0 : 1;
}

/// The bytes of a move, summed in several ways.
struct Volumes {
  explicit Volumes(const transfer::Move& move);

  /// The bytes that enter nodes from outside, indexed by kind of state and then by `holder_at`.
  std::array<std::array<Bytes, holder_words.size()>, state_words.size()> entering;
  Bytes from_own_gpus;  // bytes between GPUs of the same node, including relays
  Bytes from_own_host;
  std::map<std::pair<int, int>, Bytes> by_nodes;     // keyed by sender and receiver; -1 is storage
  std::array<Bytes, state_words.size()> by_state;    // the sums of the rows of `entering`
  std::array<Bytes, holder_words.size()> by_holder;  // the sums of its columns
  /// The sender and the different receiver that exchange the most bytes.
  std::optional<std::pair<int, int>> busiest_pair;
};

/// What one GPU sends to and receives from other GPUs, hosts and storage in a move.
struct RankVolume {
  std::optional<int> new_rank;
  Bytes sent;
  Bytes received;
  Bytes largest_send;  // to any one peer
};
/// Returns the volumes of the GPUs of the old and the joining nodes, node by node.
std::vector<RankVolume> rank_volumes(const Cluster& cluster, const NodeChange& change,
                                     const PricedChange& priced, int ranks);

/// The full result for one change under one policy.
struct ChangeReport {
  std::string policy;
  NodeChange change;
  ChangeResult result;
  std::optional<ChangeAnalysis> analysis;
};
ChangeReport report_change(ChangePlanner& changes, const NodeChange& change,
                           const std::optional<Layout>& target);

/// Returns why live memory is not enough for the change, or why the change cannot be made at all.
std::optional<std::string> obstacle_to(const ChangeResult& result, const Model& model);
std::string change_json(const scenario::Scenario& scenario, const ChangeReport& report);
/// Returns the phases of the change in Chrome's trace format.
std::string change_trace(const ChangeReport& report);
std::string change_tables(const scenario::Scenario& scenario, const ChangeReport& report);

/// The cost of a planned change between each pair of some node counts. A shrink releases the last nodes.
struct CostMatrix {
  struct Size {
    int nodes = 1;
    std::optional<planner::RankedLayout> leader;
    std::string shortage;
  };
  struct Cell {
    std::optional<TimeByPhase> time;
    Seconds moving;
    Seconds total;
    Bytes bytes;
    std::optional<std::string> reason;
  };

  std::string policy;
  std::vector<Size> sizes;
  std::vector<std::vector<Cell>> cells;  // indexed as [from][to]
};
CostMatrix report_matrix(ChangePlanner& changes, const std::vector<int>& sizes);
std::string matrix_json(const scenario::Scenario& scenario, const CostMatrix& matrix);
std::string matrix_tables(const scenario::Scenario& scenario, const CostMatrix& matrix);

output::Plot cost_matrix_plot(const scenario::Scenario& scenario, const CostMatrix& matrix);
/// Plots a heat map of the bytes that each node sends to each other node.
output::Plot transfers_plot(const scenario::Scenario& scenario, const ChangeReport& report,
                            const transfer::Move& move);
/// Plots the time of each change under each policy, divided by phase, and then the moving of its state alone.
std::vector<output::Plot> phases_plots(const scenario::Scenario& scenario,
                                       std::vector<ChangePlanner>& planners,
                                       const std::vector<NodeChange>& changes,
                                       const std::optional<Layout>& target);

}  // namespace elsim::reconfig
