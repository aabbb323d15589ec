#pragma once

// Each figure of a run is declared once, in the table in figures.cpp. Journals, JSON, CSV, plot labels and
// the manual's table all follow from it.

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "analysis/study/statistics.hpp"
#include "sim/job/outcome.hpp"

namespace elsim::study {

enum class Unit : std::uint8_t { count, tokens, bytes, seconds, share, money, gpu_hours };

/// Stands for a figure that a run does not have, such as one that is newer than its journal.
inline constexpr double no_figure = std::numeric_limits<double>::quiet_NaN();

/// One of the numbers that a run leaves.
struct Figure {
  std::string name;  // as in runs.csv; in JSON, a dot separates nested keys
  Unit unit = Unit::count;
  std::string label;    // for a plot's axis, without the unit
  std::string meaning;  // for the manual, in Markdown
  std::function<double(const job::Outcome&, const Cluster&)> measure;
  bool has_interval = false;  // JSON gives its 95% confidence interval too
};

/// Returns all figures, in the order of their columns.
const std::vector<Figure>& figures();
std::vector<std::string> column_names();

/// Refers to one of the figures.
struct Column {
  Column(const char* name);
  Column(state::Source source);
  Column(Phase phase);
  bool operator==(const Column&) const = default;

  const Figure* operator->() const { return &figures()[index]; }

  std::size_t index;
};

/// Formats a mean for people, with its unit and its margin: "97.92% ±0.11", "21.6 min ±2 s".
std::string to_text(Column column, Mean mean);
/// Formats a difference of two shares: "+0.52 ±0.03".
std::string points_text(Mean difference);

}  // namespace elsim::study
