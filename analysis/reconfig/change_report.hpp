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

enum class Holder : std::uint8_t { gpu, host, storage };
inline constexpr std::array holder_words{"gpu", "host", "storage"};
inline constexpr std::array state_words{"weights", "master", "moments"};

/// The phases that a change can have, in the order that they come.
inline constexpr std::array change_phases{job::Phase::checkpoint, job::Phase::detect,   job::Phase::regroup,
                                          job::Phase::restart,    job::Phase::transfer, job::Phase::load};

inline Holder holder_at(Place place) {
  if (place.is_storage()) return Holder::storage;
  return place.is_gpu() ? Holder::gpu : Holder::host;
}

/// A move's bytes, summed.
struct Volumes {
  explicit Volumes(const transfer::Move& move);

  /// What enters nodes, by kind of state and of source.
  std::array<std::array<Bytes, holder_words.size()>, state_words.size()> entering;
  Bytes from_own_gpus;  // within nodes, relays included
  Bytes from_own_host;
  std::map<std::pair<int, int>, Bytes> by_nodes;  // sender and receiver; -1 is storage

  Bytes of_state(std::size_t kind) const;
  Bytes from_holder(std::size_t holder) const;
  /// Of two different nodes.
  std::optional<std::pair<std::pair<int, int>, Bytes>> busiest_pair() const;
};

/// One change under one policy, in full.
struct ChangeReport {
  std::string policy;
  NodeChange change;
  Outlook outlook;
  std::optional<Appraisal> appraisal;
};
ChangeReport report_change(Changer& changer, const NodeChange& change, const std::optional<Layout>& target);

/// Why live memory is not enough, or why the change cannot be made.
std::optional<std::string> obstacle_to(const Outlook& outlook, const Model& model);
std::string change_json(const scenario::Scenario& scenario, const ChangeReport& report);
std::string change_tables(const scenario::Scenario& scenario, const ChangeReport& report);

/// The planned change between every two of some node counts. A shrink releases the highest numbers.
struct CostMatrix {
  struct Size {
    int nodes = 1;
    std::optional<planner::RankedLayout> leader;
    std::string shortage;
  };
  struct Cell {
    std::optional<job::TimeByPhase> time;
    Seconds moving;
    Seconds total;
    Bytes bytes;
    std::optional<std::string> reason;
  };

  std::string policy;
  std::vector<Size> sizes;
  std::vector<std::vector<Cell>> cells;  // from, then to
};
CostMatrix report_matrix(Changer& changer, const std::vector<int>& sizes);
std::string matrix_json(const scenario::Scenario& scenario, const CostMatrix& matrix);
std::string matrix_tables(const scenario::Scenario& scenario, const CostMatrix& matrix);

output::Plot cost_matrix_plot(const scenario::Scenario& scenario, const CostMatrix& matrix);
/// Bytes from node to node.
output::Plot transfers_plot(const scenario::Scenario& scenario, const ChangeReport& report,
                            const transfer::Move& move);
/// Each change under each policy, by phase.
output::Plot phases_plot(const scenario::Scenario& scenario, std::vector<Changer>& changers,
                         const std::vector<NodeChange>& changes, const std::optional<Layout>& target);

}  // namespace elsim::reconfig
