#include "analysis/output/plot.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/base/lists.hpp"

namespace elsim::output {
namespace {

/// The distance in pixels from the left edge of a `KeyedCanvas` to the right edge of its plot.
constexpr int plot_right_edge = 778;
constexpr int default_font_size = 11;
constexpr int smallest_font_size = 9;

/// Shortens the text to about `most` bytes by replacing its middle with an ellipsis. It never splits a UTF-8
/// character.
std::string without_middle(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  const auto is_continuation_byte = [&](std::size_t at) {
    return (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
  };
  std::size_t head = most / 2;
  std::size_t tail = text.size() - most / 2 + 1;
  while (head > 0 && is_continuation_byte(head)) --head;
  while (tail < text.size() && is_continuation_byte(tail)) ++tail;
  return text.substr(0, head) + "…" + text.substr(tail);
}

}  // namespace

std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

std::string gnuplot_string(const std::string& text) {
  std::string quoted = "'";
  for (const char c : one_line(text)) {
    // gnuplot copies "&#x" and "]]>" into the SVG unescaped, and interprets backslashes in a key. A
    // zero-width space breaks up these sequences.
    if ((c == '#' && quoted.ends_with('&')) || (c == '>' && quoted.ends_with("]]")) || quoted.ends_with('\\'))
      quoted += "\u200B";
    // Write a quote as an octal escape. gnuplot misreads a doubled quote that follows another, and its macros
    // misread a quote within double quotes.
    quoted += c == '\'' ? R"('."\047".')" : std::string(1, c);
  }
  return quoted + "'";
}

std::string plot_title(const std::string& text, int size, int room) {
  // `text_width` measures at the default font size, so dividing `room` by it gives the largest size that
  // fits.
  room *= default_font_size;
  size = std::clamp(room / std::max(text_width(text), 1), smallest_font_size, size);
  return fmt::format("{} font ',{}'", gnuplot_string(without_middle(text, room / size / text_width("n"))),
                     size);
}

std::string preamble(const std::string& name, int width, int height, int font_size) {
  // `draw` sets the variable `piped`, so that the picture goes to standard output and not to a file.
  return fmt::format(R"(# gnuplot {0}.gp draws {0}.svg; gnuplot -e "format='pdf'" {0}.gp draws {0}.pdf
if (!exists('format')) {{ format = 'svg' }}
set encoding utf8
if (format eq 'svg') {{ set terminal svg size {1},{2} font 'sans-serif,{3}' noenhanced background 'white' }}
if (format eq 'png') {{ set terminal pngcairo size 2 * {1},2 * {2} font 'sans-serif,{3}' fontscale 1.5 linewidth 2 pointscale 2 noenhanced }}
if (format eq 'pdf') {{ set terminal pdfcairo size {1} / 96.0,{2} / 96.0 font 'sans-serif,{3}' fontscale 0.56 linewidth 1.4 noenhanced }}
if (!exists('piped')) {{ set output '{0}.'.format }}
set datafile separator tab
data = '{0}.tsv'
set border 3 linecolor '#444444'
set tics nomirror out scale 0.5
set style line 100 linecolor '#e2e2e2' linewidth 1
)",
                     name, width, height, font_size);
}

std::string column_preamble(const std::string& name, const std::string& title,
                            const std::vector<std::string>& keys, int width, int height) {
  constexpr int font_size = 13;
  constexpr int row_height = 20;
  int entry = 1;
  for (const std::string& key : keys)
    entry = std::max(entry, text_width(key) * font_size / default_font_size + 48);
  width = std::max(width, entry + row_height);
  const int columns = std::max((width - row_height) / entry, 1);
  const int rows = divide_up(static_cast<int>(keys.size()), columns);
  // A title's first part names the scenario, and gets a line of its own.
  const std::size_t colon = title.rfind(": ");
  const int top = 58 + rows * row_height;
  height += top;
  const auto line = [&](const std::string& text, int down) {
    return fmt::format("set label {} at screen 0.5, screen 1 - {}.0 / {} center\n",
                       plot_title(text, font_size, width), down, height);
  };
  return preamble(name, width, height, font_size) + line(title.substr(0, colon), 14) +
         (colon == std::string::npos ? "" : line(title.substr(colon + 2), 33)) +
         fmt::format(
             "set tmargin at screen 1 - {0}.0 / {1}\nset key at screen 0.5, screen 1 - 46.0 / {1} center top "
             "vertical maxrows {2} reverse Left samplen 2\n",
             top, height, std::max(rows, 1));
}

std::size_t policy_style(const std::vector<std::string>& names, std::size_t index) {
  constexpr std::array usual{"checkpoint", "vanilla", "double"};
  const auto place = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(usual, name) - usual.begin());
  };
  if (place(names[index]) < usual.size()) return place(names[index]);
  return usual.size() + std::ranges::count(std::span(names).first(index), usual.size(), place);
}

std::string series_list(const std::vector<std::string>& series) {
  return fmt::format("{}", fmt::join(series, ", \\\n     "));
}

int text_width(const std::string& text) { return 7 * static_cast<int>(text.size()); }

int margin_for(const std::string& label) { return text_width(label) + 28; }

KeyedCanvas::KeyedCanvas(const std::vector<std::string>& names) {
  // An entry of the key needs this many pixels besides its name, for a sample of its line and the gaps.
  constexpr int sample_and_gaps = 56;
  for (const std::string& name : names)
    width_ = std::max(width_, plot_right_edge + sample_and_gaps + text_width(name));
}

std::string KeyedCanvas::preamble(const std::string& name, int height) const {
  return output::preamble(name, width_, height) +
         fmt::format("set rmargin at screen {:.3f}\n", share(plot_right_edge));
}

std::string KeyedCanvas::key(const char* top) const {
  return fmt::format("set key at screen {:.3f}, {} left top reverse Left samplen 2.5 spacing 1.25\n",
                     share(plot_right_edge + 10), top);
}

const char* policy_colour(std::size_t index) {
  // The colours are Okabe and Ito's palette without its yellow, followed by some of Paul Tol's.
  constexpr std::array colours{"#000000", "#E69F00", "#0072B2", "#009E73", "#56B4E9", "#CC79A7",
                               "#D55E00", "#332288", "#999933", "#882255", "#888888", "#117733"};
  return colours[index % colours.size()];
}

const char* policy_dashes(std::size_t index) {
  // "1" is a solid line, and the others are lengths of dashes and gaps.
  constexpr std::array dashes{"1", "(10,4)", "(3,3)", "(12,4,2,4)", "(6,6)", "(8,3,2,3,2,3)", "(18,4)"};
  return dashes[index % dashes.size()];
}

const char* phase_colour(Phase phase) {
  // The colours are from Paul Tol's palettes, plus greys. Neighbours differ in lightness, so that they stay
  // apart in grey.
  constexpr std::array<const char*, phase_count> colours{"#FFFFFF", "#BBBBBB", "#332288", "#88CCEE",
                                                         "#CC6677", "#DDCC77", "#555555", "#44AA99",
                                                         "#661133", "#BBDD88", "#AA4499"};
  return colours[static_cast<std::size_t>(phase)];
}

TimeUnit unit_for(Seconds longest) {
  if (longest > Seconds{4 * 86400}) return {{86400}, "days"};
  if (longest > Seconds{4 * 3600}) return {{3600}, "hours"};
  if (longest > Seconds{4 * 60}) return {{60}, "minutes"};
  return {{1}, "seconds"};
}

}  // namespace elsim::output
