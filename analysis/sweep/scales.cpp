// Chooses the labels, positions and units of the axes of a sweep's plots.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/plot.hpp"
#include "analysis/sweep/sweep_plots.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::sweep {
namespace {

constexpr std::size_t most_tics = 14;
constexpr std::size_t longest_tic = 24;
constexpr double logarithmic_ratio = 12;

/// Splits a value such as "8 microbatches" into "8" and "microbatches".
std::pair<std::string, std::string> split_unit(const std::string& value) {
  const std::size_t end = std::min(value.find_first_not_of("0123456789."), value.size());
  return {value.substr(0, end), value.substr(std::min(value.find_first_not_of(' ', end), value.size()))};
}

double magnitude(double number) { return number; }
double magnitude(auto quantity) { return quantity.value; }

template <class Parse>
std::vector<double> all_parsed(const std::vector<std::string>& texts, Parse parse) {
  std::vector<double> sizes;
  for (const std::string& text : texts) {
    const auto size = parse(text);
    if (!size) return {};
    sizes.push_back(magnitude(*size));
  }
  return sizes;
}

std::string shortened(const std::string& text) {
  if (text.size() <= longest_tic) return text;
  std::size_t end = longest_tic - 3;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;  // within a character
  return text.substr(0, end) + "...";
}

}  // namespace

std::string key_label(const std::string& key) {
  // A key takes the words of the first entry that it ends with.
  static const std::vector<std::pair<std::string, std::string>> labels{
      {"cluster.nodes", "nodes"},
      {"spares", "spare nodes"},
      {"inter_node.bandwidth", "network"},
      {"intra_node.bandwidth", "GPU link bandwidth"},
      {"storage.write", "storage write bandwidth"},
      {"storage.read", "storage read bandwidth"},
      {"failures.node_mtbf", "MTBF of a node"},
      {"bursts.node_mtbf", "MTBF of a node"},
      {"repair", "repair time"},
      {"send_every", "send interval"},
      {"checkpoint.every", "checkpoint interval"},
      {"on_failure", "response to a failure"},
      {"detect", "detection time"},
      {"regroup", "regroup time"},
      {"respawn", "respawn time"},
      {"restart", "restart time"},
      {"stack", "software"},
      {"ladder", "restart ladder"},
      {"seq_len", "sequence length"},
      {"zero", "ZeRO stage"},
      {"rate_scale", "failure rate relative to the log"}};
  for (const auto& [ending, label] : labels) {
    if (key == ending || key.ends_with('.' + ending)) return label;
  }
  std::string words = key.substr(key.find('.') + 1);
  if (words.starts_with("*.")) words.erase(0, 2);
  std::ranges::replace_if(words, [](char c) { return c == '.' || c == '_'; }, ' ');
  return words;
}

PlotAxis even_axis_for(const Dimension& dimension) {
  PlotAxis plot_axis{key_label(dimension.key), dimension.values};
  for (std::size_t i = 0; i < plot_axis.tics.size(); ++i) plot_axis.places.push_back(static_cast<double>(i));
  // A unit that all the numbers have moves to the label; "1 step" goes with "2 steps".
  std::set<std::string> units;
  for (const std::string& value : dimension.values) {
    const auto [number, unit] = split_unit(value);
    if (!number.empty()) units.insert(unit);
  }
  for (const std::string& unit : std::set(units)) {
    if (unit.size() > 3 && (units.contains(unit + "s") || units.contains(unit + "es"))) units.erase(unit);
  }
  if (units.size() != 1 || units.begin()->empty() ||
      units.begin()->find_first_of("0123456789") != std::string::npos)
    return plot_axis;
  const std::map<std::string, std::string> spelt{
      {"s", "seconds"}, {"min", "minutes"}, {"h", "hours"}, {"d", "days"}};
  plot_axis.label +=
      " (" + (spelt.contains(*units.begin()) ? spelt.at(*units.begin()) : *units.begin()) + ")";
  for (std::string& tic : plot_axis.tics) {
    if (const std::string number = split_unit(tic).first; !number.empty()) tic = number;
  }
  return plot_axis;
}

PlotAxis axis_for(const Dimension& dimension) {
  PlotAxis plot_axis = even_axis_for(dimension);
  for (const std::vector<double>& sizes :
       {all_parsed(plot_axis.tics, scenario::parse_number), all_parsed(plot_axis.tics, scenario::parse_time),
        all_parsed(plot_axis.tics, scenario::parse_bandwidth),
        all_parsed(plot_axis.tics, scenario::parse_bytes)}) {
    if (sizes.empty() || std::set(sizes.begin(), sizes.end()).size() < sizes.size()) continue;
    const auto [least, most] = std::ranges::minmax(sizes);
    plot_axis.places = sizes;
    plot_axis.numeric = true;
    plot_axis.logarithmic = least > 0 && most >= logarithmic_ratio * least;
    break;
  }
  return plot_axis;
}

std::string axis_lines(const PlotAxis& plot_axis, char axis) {
  std::vector<std::string> tics;
  std::size_t characters = 0;
  for (std::size_t i = 0; i < plot_axis.tics.size(); i += (plot_axis.tics.size() - 1) / most_tics + 1) {
    std::string format;  // gnuplot reads a tic's text as a format string
    for (const char c : shortened(plot_axis.tics[i])) format.append(c == '%' ? 2 : 1, c);
    characters = std::max(characters, format.size());
    tics.push_back(fmt::format("{} {:.10e}", output::gnuplot_string(format), plot_axis.places[i]));
  }
  const bool crowded = axis == 'x' && (characters + 1) * tics.size() > 50;
  return fmt::format("set {0}label {1}\nset {0}tics ({2}){3}\n", axis,
                     output::gnuplot_string(plot_axis.label), fmt::join(tics, ", "),
                     crowded ? " rotate by 30 right" : "");
}

ColumnScale scale_for(study::Column column, double largest) {
  using study::Unit;
  const output::TimeUnit time = output::unit_for({largest});
  const std::map<Unit, ColumnScale> units{
      {Unit::count, {"count per run"}}, {Unit::tokens, {"count per run"}},
      {Unit::bytes, {"GB", 1e-9}},      {Unit::seconds, {time.name, 1 / time.size.value}},
      {Unit::share, {"%", 100}},        {Unit::money, {"in the currency of price_per_gpu_hour"}},
      {Unit::gpu_hours, {"GPU-hours"}}};
  const ColumnScale& unit = units.at(column->unit);
  return {fmt::format("{} ({})", column->label, unit.label), unit.factor};
}

}  // namespace elsim::sweep
