#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/job/outcome.hpp"

namespace elsim::output {

/// A gnuplot script, `<name>.gp`, that turns `<name>.tsv` into `<name>.svg`.
struct Plot {
  std::string name;
  std::string script;
  std::string data;
};

enum class PlotFormat : std::uint8_t { svg, png, pdf };
inline constexpr std::array plot_formats{"svg", "png", "pdf"};

/// With spaces for line breaks and tabs, which would end a comment, a string or a cell.
std::string one_line(std::string text);
/// Text as a gnuplot string. In single quotes gnuplot runs no backticks and expands no macros.
std::string gnuplot_string(const std::string& text);
/// A title and its font. A long one is set smaller and then loses its middle, so that every canvas holds it.
std::string plot_title(const std::string& text, int size = 14);
/// The lines that every script begins with.
std::string preamble(const std::string& name, int width, int height);

/// In pixels, at the usual size of type.
int text_width(const std::string& text);
/// The margin for that label beside an axis.
int margin_for(const std::string& label);
inline constexpr int least_width = 960;

/// A canvas that is wide enough for a key of those names to the right of the plot.
class KeyedCanvas {
 public:
  explicit KeyedCanvas(const std::vector<std::string>& names);

  /// With the plot's right margin.
  std::string preamble(const std::string& name, int height) const;
  /// `top` is a gnuplot coordinate.
  std::string key(const char* top = "graph 1") const;
  /// As a share of the canvas.
  double share(int pixels) const { return static_cast<double>(pixels) / width_; }

 private:
  int width_ = least_width;
};

/// From light to dark, after ColorBrewer's YlGnBu, which also reads in grey.
inline constexpr const char* heat_palette =
    "set palette defined (0 '#f3fac0', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d91c0', 5 '#225ea8', 6 "
    "'#0c2c84')\n";

/// Colours that stay apart for colour-blind readers.
const char* policy_colour(std::size_t index);
const char* phase_colour(job::Phase phase);
/// Later policies are dashed, so that a line does not hide one that it coincides with.
const char* policy_dashes(std::size_t index);

/// A unit in which times up to `longest` read well.
struct TimeUnit {
  Seconds size;
  const char* name;
};
TimeUnit unit_for(Seconds longest);

}  // namespace elsim::output
