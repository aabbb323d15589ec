#include "cli/study_session.hpp"

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::cli {

study::Tolerance read_tolerance(const Arguments& arguments) {
  constexpr int most_runs_asked = 1'000'000;
  const std::optional<std::string> text = arguments.value(tolerance_flag.name);
  if (!text) {
    if (arguments.has(max_runs_flag.name))
      throw InputError("--max-runs goes only with --tolerance; did you mean --runs?");
    return {};
  }
  const bool percent = text->ends_with('%');
  const double margin =
      scenario::parse_number(text->substr(0, text->size() - (percent ? 1 : 0))).value_or(0) /
      (percent ? 100 : 1);
  if (margin <= 0 || margin >= 1)
    throw InputError(
        "--tolerance {}: expected half the width of the interval of goodput, above 0 and below "
        "1, such as 0.1% or 0.001",
        *text);
  const bool both = arguments.has(max_runs_flag.name) && arguments.has(runs_flag.name);
  const int least = both ? std::max(arguments.typed(runs_flag.name).count(most_runs_asked), 2) : 2;
  const scenario::Value most_runs = arguments.typed(max_runs_flag.name).otherwise("10000");
  return {margin, static_cast<int>(most_runs.integer(least, most_runs_asked))};
}

StudySession::StudySession(const Arguments& arguments, const Console& console, study::ScenarioSource source,
                           const std::filesystem::path& usual_folder, const study::StudyId& study_id)
    : console_(&console),

      format_(arguments.plot_format()),
      folder_(arguments.results_folder_or(usual_folder)),
      source_(std::move(source)),
      journal_(folder_ ? study::Journal(*folder_, study_id, arguments.has(fresh_flag.name))
                       : study::Journal()),
      bar_(console.err),
      runner_(source_, journal_,
              {arguments.jobs().value_or(study::usable_cores()),
               [this](std::size_t done, std::size_t all) {
                 console_->progress ? console_->progress(done, all) : bar_.show(done, all);
               },
               [this](const std::string& warning) {
                 bar_.erase();
                 console_->warn(warning);
               }}) {
  if (folder_ && journal_.runs() > 0)
    console.err << fmt::format("Resuming with {} from {}\n",
                               output::counted(static_cast<double>(journal_.runs()), "finished run"),
                               folder_->string());
}

std::optional<run::ReportTarget> StudySession::conclude(const std::string& result,
                                                        const std::vector<std::string>& warnings,
                                                        const std::string& outline) {
  runner_.dismiss_workers();
  bar_.erase();
  for (const std::string& warning : warnings) console_->warn(warning);
  console_->out << result << std::flush;
  journal_.finish(outline);
  return folder_ ? std::optional(run::ReportTarget{*folder_, format_, warnings}) : std::nullopt;
}

}  // namespace elsim::cli
