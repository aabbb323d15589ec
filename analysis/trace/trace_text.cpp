// Builds the terminal output, the JSON document and the fitted YAML of `elsim trace`.

#include <fmt/format.h>

#include "analysis/output/json.hpp"
#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"
#include "analysis/trace/trace_report.hpp"

namespace elsim::trace {
namespace {

constexpr std::array trace_format_words{"json", "events", "outages", "counts"};
constexpr std::array distribution_words{"fixed", "exponential", "lognormal"};

using output::time_yaml;

output::Json repair_json(const faults::Duration& repair) {
  if (repair.distribution == faults::Duration::Distribution::fixed) return time_yaml(repair.mean);
  output::Json json{{"distribution", distribution_words[static_cast<std::size_t>(repair.distribution)]},
                    {"mean", time_yaml(repair.mean)}};
  if (repair.distribution == faults::Duration::Distribution::lognormal)
    json["median"] = time_yaml(repair.median);
  return json;
}

output::Json fit_json(const std::vector<faults::Fault>& fit) {
  output::Json json;
  for (const faults::Fault& fault : fit) {
    output::Json& section = fault.kind == faults::Fault::Kind::burst ? json["bursts"] : json;
    section["node_mtbf"] = time_yaml(fault.node_mtbf);
    if (fault.weibull_shape != 1) section["weibull_shape"] = fault.weibull_shape;
    if (!fault.sizes.empty()) section["size"] = fault.sizes;
    json["repair"] = repair_json(fault.duration);
  }
  return json;
}

/// Returns the fit as the `failures` section of a scenario. `report.fit` must not be empty.
std::string fitted_yaml(const TraceReport& report) {
  const scenario::Node fit = scenario::parse_yaml(fit_json(report.fit).dump(), "the fit");
  std::string text = "failures:\n";
  for (const scenario::Node& entry : fit.children) {
    const bool guessed = entry.key == "repair" && report.repairs.empty();
    text += fmt::format("  {}: {}{}\n", entry.key, scenario::yaml_line(entry),
                        guessed ? " # no node comes back in the trace" : "");
  }
  return text;
}

std::string rate_text(double rate) {
  return rate < 100 ? fmt::format("{:.3g}", rate) : fmt::format("{:.0f}", rate);
}

void add_failure_rows(const TraceReport& report, std::vector<output::TableRow>& rows) {
  const auto interruptions = static_cast<double>(report.interruptions);
  const double close_share = static_cast<double>(report.close_failures) / report.failure_count();
  rows.insert(rows.end(),
              {{"  per 1,000 node-days", rate_text(report.per_1000_node_days())},
               {"  mean time up of a node", to_text(report.time_up / report.failure_count())},
               {"  within a minute of another", fmt::format("{:.1f}%", 100 * close_share)},
               {"interruptions", std::to_string(report.interruptions)},
               {"  mean time between them", to_text(to_seconds(report.trace().span) / interruptions)},
               {"  bursts among them", std::to_string(report.interruptions - report.lone_failures())},
               {"  most nodes in one", std::to_string(report.bursts.rbegin()->first)},
               {"repairs", std::to_string(report.repairs.size())}});
  if (report.repairs.empty()) return;
  rows.insert(rows.end(), {{"  median", to_text(report.repair_quantile(0.5))},
                           {"  mean", to_text(report.mean_repair())},
                           {"  90% within", to_text(report.repair_quantile(0.9))},
                           {"  longest", to_text(report.repair_quantile(1))}});
}

}  // namespace

std::string trace_tables(const TraceReport& report) {
  const scenario::TraceFile& file = report.file;
  std::string text = fmt::format("{}: {} for {}", file.name, output::counted(file.trace.nodes, "node"),
                                 to_text(to_seconds(file.trace.span)));
  if (file.began) text += " from " + scenario::timestamp_text(*file.began);
  if (file.names > file.trace.nodes) text += fmt::format(", under {} names", file.names);
  std::vector<output::TableRow> rows{
      {"availability", fmt::format("{:.2f}%", 100 * report.availability())},
      {"  nodes up", fmt::format("{} to {}", report.fewest_up(), report.most_up())},
      {"failures", std::to_string(report.failures.size())}};
  if (!report.failures.empty()) add_failure_rows(report, rows);
  if (file.drains > 0) rows.push_back({"drains, which are no failures", std::to_string(file.drains)});
  text += "\n\n" + output::format_table(rows);
  if (report.fit.empty()) return text;
  return text + "\n# Fitted to the trace, for a scenario with any number of nodes\n" + fitted_yaml(report);
}

std::string trace_json(const TraceReport& report) {
  const scenario::TraceFile& file = report.file;
  const auto repair = [&](double share) {
    return report.repairs.empty() ? output::Json() : output::Json(report.repair_quantile(share).value);
  };
  output::Json sizes = output::Json::array();
  for (const auto& [size, count] : report.bursts) sizes.push_back({{"nodes", size}, {"count", count}});
  return output::json_text(
      {{"version", scenario::format_version},
       {"name", file.name},
       {"format", trace_format_words[static_cast<std::size_t>(file.format)]},
       {"start", file.began ? output::Json(scenario::timestamp_text(*file.began)) : output::Json()},
       {"span_s", to_seconds(file.trace.span).value},
       {"nodes", file.trace.nodes},
       {"names", file.names},
       {"availability", report.availability()},
       {"nodes_up", {{"fewest", report.fewest_up()}, {"most", report.most_up()}}},
       {"failures", report.failures.size()},
       {"drains", file.drains},
       {"down_at_end", std::ranges::count(file.trace.outages, never, &faults::Outage::end)},
       {"failures_per_1000_node_days", report.per_1000_node_days()},
       {"node_mtbf_s", report.failures.empty() ? output::Json()
                                               : output::Json(report.time_up.value / report.failure_count())},
       {"interruptions", report.interruptions},
       {"bursts",
        {{"count", report.interruptions - report.lone_failures()},
         {"failures_within_a_minute", report.close_failures},
         {"sizes", sizes}}},
       {"repair",
        {{"count", report.repairs.size()},
         {"median_s", repair(0.5)},
         {"mean_s", report.repairs.empty() ? output::Json() : output::Json(report.mean_repair().value)},
         {"p90_s", repair(0.9)},
         {"longest_s", repair(1)}}},
       {"fitted", fit_json(report.fit)},
       {"notes", file.notes}});
}

}  // namespace elsim::trace
