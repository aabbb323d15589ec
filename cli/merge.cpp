// `elsim merge` joins the shards of a sweep into the results of the whole sweep.

#include "analysis/study/journal.hpp"
#include "analysis/sweep/shards.hpp"
#include "analysis/sweep/sweep_report.hpp"
#include "cli/commands.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

void merge_folders(const Arguments& arguments, const Console& console) {
  if (arguments.files().empty())
    throw InputError("merge takes the folders of a sweep's shards; see 'elsim merge --help'");
  const auto [sweep, records, warning] =
      sweep::merge_shards({arguments.files().begin(), arguments.files().end()});
  const std::optional<std::filesystem::path> folder = arguments.results_folder(sweep.about.name);
  study::Journal journal =
      folder ? study::Journal(*folder, sweep::study_id_of(sweep), arguments.has(fresh_flag.name))
             : study::Journal();
  const study::Comparisons comparisons = sweep::compare_points(sweep, records);
  std::vector<std::string> warnings = sweep_warnings(sweep, comparisons);
  if (warning) warnings.push_back(*warning);
  for (const std::string& each : warnings) console.warn(each);
  console.out << (arguments.has("json") ? sweep_json(sweep, comparisons) : sweep_tables(sweep, comparisons))
              << std::flush;
  if (!folder) return;
  study::write_records(records, [&](const std::string& line) { journal.enter(line); });
  journal.finish(sweep::outline_of(sweep));
  console.warn(write_sweep({*folder, arguments.plot_format(), warnings}, sweep, records));
  console.wrote(sweep::sweep_files, *folder);
}

}  // namespace

const Command merge_command{"merge",
                            "DIR...",
                            "Join the shards of a sweep into the results of the whole",
                            "elsim merge results/spares/shard-*",
                            {},
                            merge_folders,
                            {study::journal_file, "summary.json", "runs.csv", "report.html"}};

}  // namespace elsim::cli
