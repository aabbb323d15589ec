// `elsim validate` compares elsim's predictions with published runs or with the user's own.

#include "analysis/validate/validation.hpp"
#include "cli/commands.hpp"

namespace elsim::cli {
namespace {

void compare_with_measurements(const Arguments& arguments, const Console& console) {
  const std::optional<std::string>& file = arguments.file();
  std::vector<std::string> notes;
  const std::vector<validate::Measurement> measurements =
      file ? validate::read_measurements(scenario::read_text(*file), *file, notes)
           : validate::published_measurements();
  for (const std::string& note : notes) console.warn(note);
  const std::optional<std::filesystem::path> folder = arguments.results_folder("validate");
  validate::Validation validation = validate::validate(measurements, !file);
  validation.notes = std::move(notes);
  if (!file) validation.measured_recoveries = validate::validate_recoveries();
  if (!file) validation.recovery = validate::check_recoveries();
  const std::string document = validate::validation_json(validation);
  console.out << (arguments.has("json") ? document : validate::validation_tables(validation)) << std::flush;
  if (!folder) return;

  std::vector<output::Plot> plots;
  if (validation.step_time.all.count > 0)
    plots.push_back(validate::validation_plot("step_time", validation.step_time));
  if (validation.memory.all.count > 0)
    plots.push_back(validate::validation_plot("memory", validation.memory));
  if (validation.measured_recoveries)
    plots.push_back(validate::recoveries_plot(*validation.measured_recoveries));
  arguments.write_results(console, *folder, "validation.json", document, plots);
}

}  // namespace

const Command validate_command{
    "validate",
    "[RUNS.csv]",
    "Compare step time, memory and recovery with published figures, or with your own runs",
    "elsim validate",
    {},
    compare_with_measurements,
    {"validation.json"}};

}  // namespace elsim::cli
