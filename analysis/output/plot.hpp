#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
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
inline const char* extension_of(PlotFormat format) { return plot_formats[static_cast<std::size_t>(format)]; }

/// Replaces control characters with spaces. A line break or a tab would end a gnuplot comment, string or
/// cell.
std::string one_line(std::string text);
/// Quotes text as a gnuplot string. Within single quotes, gnuplot runs no backticks and expands no macros.
std::string gnuplot_string(const std::string& text);
/// Returns a quoted title and its font. A long title gets a smaller font, and is then shortened in the
/// middle, so that it fits on every canvas.
std::string plot_title(const std::string& text, int size = 14, int room = 690);
/// Returns the lines that every script begins with.
std::string preamble(const std::string& name, int width, int height, int font_size = 11);
/// The width of a plot whose text is still 7 points high when the plot fills one column of a paper.
inline constexpr int column_width = 460;
/// Returns the preamble, the title and the key of such a plot. `keys` are the names that its key lists.
std::string column_preamble(const std::string& name, const std::string& title,
                            const std::vector<std::string>& keys, int width, int height);

/// Joins the series of a `plot` command, each on a line of its own.
std::string series_list(const std::vector<std::string>& series);

/// Estimates the width of the text in pixels, at the default font size.
int text_width(const std::string& text);
/// Returns the margin, in pixels, that the label needs beside an axis.
int margin_for(const std::string& label);
inline constexpr int least_width = 960;

/// A canvas that is wide enough for a key (gnuplot's word for a legend) with the given names to the right of
/// the plot.
class KeyedCanvas {
 public:
  explicit KeyedCanvas(const std::vector<std::string>& names);

  /// Returns the common preamble, followed by the plot's right margin.
  std::string preamble(const std::string& name, int height) const;
  /// Returns the line that places the key. `top` is a gnuplot coordinate.
  std::string key(const char* top = "graph 1") const;
  /// Converts pixels to a fraction of the canvas's width.
  double share(int pixels) const { return static_cast<double>(pixels) / width_; }

 private:
  int width_ = least_width;
};

/// A palette from light to dark, based on ColorBrewer's YlGnBu, which is also readable in greyscale.
inline constexpr const char* heat_palette =
    "set palette defined (0 '#f3fac0', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d91c0', 5 '#225ea8', 6 "
    "'#0c2c84')\n";

/// Returns the number of the colour and the dash pattern of one of the named policies. `checkpoint`,
/// `vanilla` and `double` look the same in every study.
std::size_t policy_style(const std::vector<std::string>& names, std::size_t index);
/// Returns a policy's colour. The colours of policies and of phases are distinct for colour-blind readers
/// too.
const char* policy_colour(std::size_t index);
const char* phase_colour(Phase phase);
/// Returns a policy's dash pattern. It tells lines apart in grey, and where one lies on another.
const char* policy_dashes(std::size_t index);

/// A unit of time for an axis. `unit_for` picks one in which times up to `longest` are easy to read.
struct TimeUnit {
  Seconds size;
  const char* name;
};
TimeUnit unit_for(Seconds longest);

struct Drawing {
  std::string picture;
  std::optional<std::string> problem;  // why there is no picture
};

/// Runs the script `<name>.gp` in the folder and returns the picture. The picture comes through a pipe,
/// because gnuplot does not notice a full disk.
Drawing draw(const std::filesystem::path& folder, const std::string& name, PlotFormat format);

}  // namespace elsim::output
