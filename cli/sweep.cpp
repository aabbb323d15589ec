// `elsim sweep` compares the policies over a grid of scenario values.

#include "analysis/sweep/sweep.hpp"

#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/output/words.hpp"
#include "analysis/sweep/shards.hpp"
#include "analysis/sweep/sweep_report.hpp"
#include "cli/commands.hpp"
#include "cli/study_session.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

/// Pairs each `--with` with the `--vary` before it.
std::vector<std::pair<std::string, std::string>> with_flags(const Arguments& arguments) {
  std::vector<std::pair<std::string, std::string>> pairs;
  std::string vary;
  for (const auto& [flag, value] : arguments.in_order()) {
    if (flag == "vary") vary = value;
    if (flag == "with") pairs.emplace_back(value, vary);
  }
  return pairs;
}

void conclude_shard(const Arguments& arguments, const Console& console, const sweep::Sweep& sweep,
                    StudySession& session) {
  double runs = 0;
  for (const study::RunRange& range : sweep.ranges)
    runs += (range.end - range.first) * static_cast<double>(sweep.points[range.point].cases.size());
  const std::string line =
      fmt::format("{}: shard {}/{} is done, with {} at {} of {}\n", sweep.about.name, sweep.shard.index,
                  sweep.shard.count, output::counted(runs, "run"), sweep.ranges.size(),
                  output::counted(static_cast<double>(sweep.points.size()), "point"));
  const std::optional<run::ReportTarget> target =
      session.conclude(arguments.has("json") ? sweep::shard_json(sweep) : line, {}, sweep::outline_of(sweep));
  if (!target) return;
  target->write("runs.csv", runs_csv(sweep, session.records()));
  console.err << fmt::format("Wrote {}, for 'elsim merge'\n", target->folder.string());
}

void sweep_grid(const Arguments& arguments, const Console& console) {
  const study::Tolerance tolerance = read_tolerance(arguments);
  const std::optional<std::string> shard = arguments.value("shard");
  const sweep::ShardNumber number = shard ? sweep::read_shard_number(*shard) : sweep::ShardNumber{};
  if (shard && arguments.has(no_files_flag.name))
    throw InputError("--shard leaves its runs in a folder, for merge; drop --no-files");
  const study::ScenarioSource source = arguments.source();
  sweep::Sweep sweep = sweep::read_sweep(source, {arguments.values("vary"), arguments.values("show"),
                                                  read_fidelity(arguments), with_flags(arguments)});
  for (const std::string& note : sweep.about.notes) console.warn(note);
  for (const std::string& key : sweep::idle_keys(sweep))
    console.warn(key + " makes no difference to any policy; do they set it themselves?");
  sweep.tolerance = tolerance;
  sweep.shard = number;
  sweep.ranges = sweep::ranges_of_shard(sweep);

  std::filesystem::path folder = output::default_folder(sweep.about.name);
  if (shard) folder /= fmt::format("shard-{}-of-{}", number.index, number.count);
  StudySession session(arguments, console, source, folder, sweep::study_id_of(sweep));
  study::run_until_tight(session.runner(), sweep.points, sweep.ranges, tolerance);
  if (number.count > 1) {
    conclude_shard(arguments, console, sweep, session);
    return;
  }
  const study::Comparisons comparisons = sweep::compare_points(sweep, session.records());
  const std::optional<run::ReportTarget> target = session.conclude(
      arguments.has("json") ? sweep_json(sweep, comparisons) : sweep_tables(sweep, comparisons),
      sweep_warnings(sweep, comparisons), outline_of(sweep));
  if (!target) return;
  console.warn(write_sweep(*target, sweep, session.records()));
  console.wrote(sweep::sweep_files, target->folder);
}

}  // namespace

const Command sweep_command{
    "sweep",
    "SCENARIO",
    "Compare the policies over a grid of values of any scenario keys",
    "elsim sweep scenarios/studies/spares.yaml --vary failures.repair=1h,8h",
    {repeatable({"vary", "KEY=A,B,...", "try each value, beside those of the sweep block; may be repeated"}),
     repeatable({"with", "KEY=A,B,...", "change this key together with that of the --vary before it"}),
     repeatable(
         {"show", "COLUMN", "tabulate and plot this column of runs.csv (default: goodput); may be repeated"}),
     {"shard", "I/N", "make only part I of N, counted from 0, for 'elsim merge'"},
     runs_flag,
     tolerance_flag,
     max_runs_flag,
     seed_flag,
     exact_flag},
    sweep_grid,
    {study::journal_file, "summary.json", "runs.csv", "report.html"}};

}  // namespace elsim::cli
