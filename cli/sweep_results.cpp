#include "cli/sweep_results.hpp"

#include <set>

#include <fmt/format.h>

#include "analysis/run/run_tables.hpp"
#include "analysis/sweep/sweep_report.hpp"
#include "cli/long_work.hpp"

namespace elsim::cli {

std::vector<std::string> sweep_warnings(const sweep::Sweep& sweep,
                                        const std::vector<study::Comparison>& comparisons) {
  std::vector<std::string> all;
  std::set<std::string> seen;
  for (std::size_t point = 0; point < comparisons.size(); ++point) {
    std::vector<std::string> own = study::warnings_of(comparisons[point]);
    if (const std::optional<std::string> warning = looseness(comparisons[point], sweep.tolerance))
      own.push_back(*warning);
    for (const std::string& warning : own) {
      if (seen.insert(warning).second)
        all.push_back(fmt::format("{} (first at {})", warning, sweep.name_of(point)));
    }
  }
  return all;
}

std::string sweep_result(const Arguments& arguments, const sweep::Sweep& sweep,
                         const std::vector<study::Comparison>& comparisons) {
  return arguments.has("json") ? sweep::sweep_json(sweep, comparisons)
                               : sweep::sweep_tables(sweep, comparisons);
}

void write_sweep_files(const Console& console, const run::ReportTarget& target, const sweep::Sweep& sweep,
                       const study::Records& records) {
  console.warn(sweep::write_sweep(target, sweep, records));
  console.err << fmt::format("Wrote report.html, summary.json, runs.csv and plots/ to {}\n",
                             target.folder.string());
}

}  // namespace elsim::cli
