#include "analysis/study/figures.hpp"

#include <cmath>

#include <fmt/format.h>

#include "analysis/output/words.hpp"

namespace elsim::study {
namespace {

std::string value_text(Column column, double value) {
  if (column.is_time()) return to_text(Seconds{value});
  if (column == Figure::transfer_bytes) return to_text(Bytes{value});
  if (column == Figure::tokens) return output::count_text(value);
  return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string points_margin(Mean mean) {
  return mean.margin ? fmt::format(" ±{:.2f}", 100 * *mean.margin) : "";
}

}  // namespace

const std::vector<std::string>& column_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"elapsed_s",    "steps",       "tokens",           "goodput",
                                 "paid_goodput", "cost",        "failures",         "interruptions",
                                 "resizes",      "checkpoints", "optimizer_resets", "transfer_bytes",
                                 "downtime_s"};
    for (const state::Source source : state::sources)
      all.push_back(fmt::format("recoveries.{}", output::word(source)));
    for (const char* phase : output::phase_words) all.push_back(fmt::format("time_s.{}", phase));
    all.insert(all.end(), {"checkpoint_every_s", "unprotected_s", "reduced_batch_s", "gpu_hours"});
    return all;
  }();
  return names;
}

const std::string& Column::name() const { return column_names().at(index); }

std::string to_text(Column column, Mean mean) {
  if (std::isnan(mean.value)) return "-";
  if (column.is_share()) return fmt::format("{:.2f}%{}", 100 * mean.value, points_margin(mean));
  const double margin = mean.margin.value_or(0);
  if (margin == 0) return value_text(column, mean.value);
  const bool whole = column == Figure::cost && margin >= 1;
  return value_text(column, mean.value) + " ±" + value_text(column, whole ? std::round(margin) : margin);
}

std::string points_text(Mean difference) {
  return fmt::format("{:+.2f}{}", 100 * difference.value, points_margin(difference));
}

}  // namespace elsim::study
