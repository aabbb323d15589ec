#include "sim/scenario/trace/job_history.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string.hpp>

#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/scenario/trace/trace_clock.hpp"

namespace elsim::scenario {
namespace {

constexpr std::int64_t most_history_megabytes = 100;
constexpr std::size_t most_attempts = 5000;
constexpr const char* sacct_command =
    "sacct -P --duplicates --format=JobID,JobName,State,Submit,Start,End,Elapsed,NNodes";

/// Reads a duration that Slurm writes as [days-]hours:minutes:seconds.
std::optional<Time> parse_elapsed(std::string text) {
  boost::replace_first(text, "-", "d");
  boost::replace_first(text, ":", "h");
  boost::replace_first(text, ":", "min");
  const std::optional<Seconds> time = parse_time(text + 's');
  return time && *time < to_seconds(longest_run) ? std::optional(to_time(*time)) : std::nullopt;
}

class HistoryReader {
 public:
  explicit HistoryReader(TextFile& file) : reader_(file) {
    const auto is_header = [](const Cells& row) {
      return std::ranges::all_of(std::array{"state", "start", "end"}, [&](const char* name) {
        return std::ranges::any_of(row, [&](const std::string& cell) { return boost::iequals(cell, name); });
      });
    };
    if (!reader_.find_start(is_header))
      fail_at(file.name(), "expected a header with the columns State, Start and End, as from: {}",
              sacct_command);
    header_ = reader_.take_header();
  }

  void read_into(JobHistory& history) {
    try {
      while (reader_.next()) read_row(history);
    } catch (const BadEntry& error) {
      fail_at(reader_.origin(), "{}", error.what());
    }
    if (const std::optional<std::string> error = clock_.order_error())
      fail_at(reader_.origin(), "{}", *error);
    if (names_.size() > 1)
      history.notes.push_back(fmt::format("its {} job names are taken to be one job", names_.size()));
    if (cell("submit").empty() && std::ranges::count(header_, "submit") == 0)
      history.notes.emplace_back("it has no column Submit, so no time counts as queued");
  }

 private:
  const std::string& cell(const char* name) const {
    const auto column = std::ranges::find(header_, name);
    return reader_.cell(column != header_.end() ? column - header_.begin() : std::string::npos);
  }
  bool has_time(const char* name) const {
    return cell(name).find_first_of("0123456789") != std::string::npos;
  }

  void read_row(JobHistory& history) {
    // An ID with a dot is that of a step, and a job without a start has never run.
    if ((cell("jobid") + cell("jobidraw")).find('.') != std::string::npos || !has_time("start")) return;
    // Slurm writes "CANCELLED by 1000", or "CANCELLED+" in a narrow column.
    Attempt attempt{boost::to_upper_copy(cell("state").substr(0, cell("state").find_first_of(" +")))};
    if (attempt.state.empty() || !boost::all(attempt.state, boost::is_upper() || boost::is_any_of("_")))
      throw BadEntry("expected a state such as NODE_FAIL, not {}", excerpt(cell("state")));
    attempt.start = clock_.read(cell("start"));
    attempt.submitted =
        has_time("submit") ? std::min(clock_.read(cell("submit")), attempt.start) : attempt.start;
    const std::optional<Time> elapsed = parse_elapsed(cell("elapsed"));
    if (!has_time("end") && !elapsed) {
      history.notes.emplace_back("an attempt that still runs is left out, since there is no column Elapsed");
      return;
    }
    attempt.end = has_time("end") ? clock_.read(cell("end")) : attempt.start + elapsed.value_or(Time{});
    if (attempt.end < attempt.start) throw BadEntry("the attempt ends before it starts");
    attempt.nodes = static_cast<int>(std::clamp(parse_number(cell("nnodes")).value_or(0), 0.0, 1e9));
    if (history.attempts.size() == most_attempts)
      throw BadEntry("more than {} attempts, which is the most", most_attempts);
    history.attempts.push_back(attempt);
    names_.insert(cell("jobname"));
  }

  CsvReader reader_;
  Cells header_;
  TraceClock clock_{Value({.origin = "dates"}), Value({.origin = "years first, not the order"})};
  std::set<std::string> names_;
};

}  // namespace

JobHistory read_job_history(const std::filesystem::path& file) {
  TextFile text(file, most_history_megabytes);
  JobHistory history{file.filename()};
  try {
    HistoryReader(text).read_into(history);
  } catch (const TraceClock::StartOver&) {
    fail_at(file, "its dates have the month first; write them as sacct does, such as 2026-04-03T14:05:00");
  }
  std::vector<Attempt>& attempts = history.attempts;
  const auto period = [](const Attempt& attempt) { return std::pair(attempt.start, attempt.end); };
  std::ranges::stable_sort(attempts, {}, period);
  attempts.erase(std::ranges::unique(attempts, {}, period).begin(), attempts.end());
  if (attempts.empty() || attempts.back().end == attempts.front().start)
    fail_at(file, "has no attempt that ran");
  if (attempts.back().end - attempts.front().submitted > longest_run)
    fail_at(file, "spans more than ten years");
  const auto overlap = std::ranges::adjacent_find(
      attempts, [](const Attempt& a, const Attempt& b) { return b.start < a.end; });
  if (overlap != attempts.end()) {
    fail_at(file,
            "two attempts run at once at {}; keep the rows of one job, as with sacct --name, and the column "
            "JobID",
            timestamp_text(std::next(overlap)->start));
  }
  for (std::string& note : history.notes) note = fmt::format("{}: {}", history.name, note);
  return history;
}

}  // namespace elsim::scenario
