#pragma once

// What is kept of simulations. The names of these fields are those in journals, so they must not change.

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/study/figures.hpp"
#include "sim/recovery/plan_cache.hpp"

namespace elsim::study {

/// What is known of a policy before its first run.
struct PolicyStart {
  std::string infeasible;  // why the job cannot start, if it cannot; the policy then has no runs
  std::string layout;      // as JSON
  int microbatches = 0;
  double step_s = 0;  // includes the redundant sends
  bool lossy = false;
  bool uses_memory = false;  // a recovery tries the job's own nodes before storage
  bool grows = false;        // a resize takes the job beyond the nodes that it starts on
  std::vector<std::string> warnings;
  std::string reference_layout;  // in words; empty if no layout fits
  double reference_step_s = 0;
  int global_batch = 0;
  std::string overload;        // how the redundant sends overload the links, if they do
  bool sends_in_vain = false;  // it sends gradients inside a step, and no failure lets a step go on
  std::string derived = "{}";  // the times and intervals that hold in the first layout, as JSON
};

/// What a verdict needs to know of a run, besides its figures. `Outcome` explains each field.
struct Evidence {
  int smallest_batch = 0;  // 0 if every step had the global batch
  double lost_work_variance = 0;
  double layout_gain_s = 0;
  std::string faster_keys;  // the keys in which the faster layout differs from the first one
};

/// The result of one run.
struct RunRecord {
  std::vector<double> figures;          // in the order of the columns
  std::string stalled;                  // why the run could not reach its end, if it could not
  std::optional<Evidence> evidence;     // journals of elsim 1.0.0 have none
  std::map<std::string, double> draws;  // the values of the uncertain inputs

  double operator[](Column column) const { return figures[column.index]; }
};

/// One run in detail.
struct RunLog {
  /// A failure or a resize, as a plot marks it.
  struct Mark {
    double at_s = 0;
    std::string text;
    bool planned = false;
  };
  /// A reconfiguration.
  struct Stop {
    double at_s = 0;
    Mark trigger;
    std::array<double, phase_count> time_s{};
    state::Version stopped_at = 0;
    double batch_share = 1;  // the share of the global batch in the steps before the stop
    std::string source;      // empty if the run ended first
    double resumed_s = 0;
    state::Version resumed_from = 0;
    double bytes = 0;
    bool unprotected = false;
    double mean_lost_work_s = -1;  // negative unless a scripted failure went back to a periodic checkpoint
    std::string explanation;
    std::string document;  // as JSON
    std::vector<std::pair<int, double>>
        spans;  // each phase and its seconds, in the order in which they passed
    double protected_s =
        -1;  // when all copies were in place again; negative if the next stop or the end came first

    double seconds_in(Phase phase) const { return time_s[static_cast<std::size_t>(phase)]; }
  };

  double start_s = 0;  // later than 0 if the job had to wait for nodes
  double end_s = 0;
  std::vector<Mark> marks;
  std::vector<Stop> stops;
  std::vector<std::string> events;     // the rows of events.csv, without the policy
  std::vector<std::string> decisions;  // the lines of decisions.jsonl, without the policy
};

/// All that is known of one policy in one scenario.
struct CaseRecord {
  std::optional<PolicyStart> start;
  std::map<int, RunRecord> runs;
  std::optional<RunLog> run_log;  // the details of run 0

  bool lacks(int run) const { return !start || (start->infeasible.empty() && !runs.contains(run)); }
};

PolicyStart policy_start_of(recovery::PlanCache& plans);

RunRecord record_of(recovery::PlanCache& plans, const job::Outcome& run);
/// The events of a long run take much memory, so each is freed once it has been entered in the log.
RunLog run_log_of(recovery::PlanCache& plans, job::Outcome run);
/// Returns a log with only the stops, and of those only what the printed tables need.
RunLog stops_of(const job::Outcome& run);
/// Returns one call of the policy as a line of JSON.
std::string decision_line(const job::Decision& decision);

/// The records of a study, by the key of their case.
using Records = std::map<std::string, CaseRecord>;

// Workers send their records as lines of JSON, and the journal stores the same lines.

std::string start_line(const std::string& key, const PolicyStart& start);
/// Calls `write` with each line of a run. A long log is spread over several, of which the last completes the
/// run.
void write_run(const std::string& key, int run, const RunRecord& record, const std::optional<RunLog>& run_log,
               const std::function<void(const std::string&)>& write);
/// Calls `write` with each line of all records, in a fixed order.
void write_records(const Records& records, const std::function<void(const std::string&)>& write);
/// Parses a line into `records`. Returns false if the line is not a valid record.
bool enter_line(Records& records, const std::string& line);

}  // namespace elsim::study
