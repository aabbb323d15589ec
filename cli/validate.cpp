#include <fmt/format.h>

#include "analysis/documents/documents.hpp"
#include "analysis/plots/validation_plot.hpp"
#include "analysis/results_folder.hpp"
#include "analysis/tables/tables.hpp"
#include "cli/commands.hpp"

namespace elsim {
namespace {

void compare_with_measurements(const Arguments& arguments, const Console& console) {
  const std::optional<std::string>& file = arguments.file();
  std::vector<std::string> notes;
  const std::vector<Measurement> measurements =
      file ? read_measurements(read_text(*file), *file, notes) : published_measurements();
  for (const std::string& note : notes) console.warn(note);
  const std::optional<std::filesystem::path> folder = arguments.results_folder("validate");
  Validation validation = validate(measurements, !file);
  validation.notes = std::move(notes);
  if (!file) validation.recovery = check_recoveries();
  const std::string document = validation_json(validation);
  console.out << (arguments.has("json") ? document : validation_tables(validation)) << std::flush;
  if (!folder) return;

  std::vector<Plot> plots;
  if (validation.step_time.all.count > 0) plots.push_back(validation_plot("step_time", validation.step_time));
  if (validation.memory.all.count > 0) plots.push_back(validation_plot("memory", validation.memory));
  write_result(*folder, "validation.json", document);
  console.warn(write_plots(*folder, plots, arguments.plot_format()));
  console.err << fmt::format("Wrote validation.json and plots/ to {}\n", folder->string());
}

}  // namespace

const Command validate_command{
    "validate",
    "[RUNS.csv]",
    "Compare step time, memory and recovery with published figures, or with your own runs",
    "elsim validate",
    {jobs_flag, out_flag, plot_format_flag, no_files_flag},
    compare_with_measurements,
    {"validation.json"}};

}  // namespace elsim
