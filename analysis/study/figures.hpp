#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "analysis/study/statistics.hpp"
#include "sim/job/outcome.hpp"

namespace elsim::study {

enum class Figure : std::uint8_t {
  elapsed_s,
  steps,
  tokens,
  goodput,
  paid_goodput,  // as a share of all the nodes that are paid for, spares included
  cost,
  failures,
  interruptions,
  resizes,
  checkpoints,
  optimizer_resets,
  transfer_bytes,
  downtime_s,
  // The figures from here on have their columns after the phases, so that no older column moves.
  checkpoint_every_s,
  unprotected_s,
  reduced_batch_s,
  gpu_hours
};

/// Stands for a figure that a run does not have, such as one that is newer than its journal.
inline constexpr double no_figure = std::numeric_limits<double>::quiet_NaN();

/// One of the numbers that a run leaves: a figure, the recoveries from a source, or the time in a phase.
struct Column {
  static constexpr std::size_t first_source = static_cast<std::size_t>(Figure::downtime_s) + 1;
  static constexpr std::size_t first_phase = first_source + state::sources.size();
  static constexpr std::size_t end_of_phases = first_phase + job::phase_count;
  static constexpr std::size_t count =
      end_of_phases + static_cast<std::size_t>(Figure::gpu_hours) + 1 - first_source;

  explicit Column(std::size_t place) : index(place) {}
  Column(Figure figure)
      : index(static_cast<std::size_t>(figure) +
              (figure > Figure::downtime_s ? end_of_phases - first_source : 0)) {}
  Column(state::Source source) : index(first_source + static_cast<std::size_t>(source)) {}
  Column(job::Phase phase) : index(first_phase + static_cast<std::size_t>(phase)) {}
  bool operator==(const Column&) const = default;

  /// As in runs.csv: "goodput", "time_s.useful".
  const std::string& name() const;
  bool is_share() const { return *this == Figure::goodput || *this == Figure::paid_goodput; }
  bool is_time() const { return name().ends_with("_s") || name().starts_with("time_s."); }

  std::size_t index;
};

const std::vector<std::string>& column_names();

/// For people, with its unit and its margin: "97.92% ±0.11", "21.6 min ±2 s".
std::string to_text(Column column, Mean mean);
/// A difference of two shares: "+0.52 ±0.03".
std::string points_text(Mean difference);

}  // namespace elsim::study
