#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/study/figures.hpp"
#include "sim/job/plan_cache.hpp"

namespace elsim::study {

/// How a policy starts.
struct PolicyStart {
  std::string infeasible;  // why it cannot, if so; it has no runs then
  std::string layout;      // as JSON
  int microbatches = 0;
  double step_s = 0;  // with its sends
  bool lossy = false;
  bool uses_memory = false;  // to recover, before it turns to storage
  bool grows = false;        // a resize takes it beyond the nodes that it starts on
  std::vector<std::string> warnings;
  std::string reference_layout;  // in words; empty if none fits
  double reference_step_s = 0;
  int global_batch = 0;
  std::string overload;  // how its sends overload the links, if they do
};

/// What a verdict needs to know of a run, besides its figures. `Outcome` explains each.
struct Evidence {
  int smallest_batch = 0;  // 0 if every step had the global batch
  double lost_work_variance = 0;
  double layout_gain_s = 0;
  std::string faster_keys;  // in which the faster layout differs from the first
};

struct RunRecord {
  std::array<double, Column::count> figures{};
  std::string stalled;               // why it could not reach its end, if so
  std::optional<Evidence> evidence;  // journals of elsim 1.0.0 have none

  double& operator[](Column column) { return figures[column.index]; }
  double operator[](Column column) const { return figures[column.index]; }
};

/// One run in detail.
struct RunLog {
  /// What happened to the cluster.
  struct Mark {
    double at_s = 0;
    std::string text;
    bool planned = false;
  };
  /// A reconfiguration.
  struct Stop {
    double at_s = 0;
    Mark trigger;
    std::array<double, job::phase_count> time_s{};
    state::Version stopped_at = 0;
    double batch_share = 1;  // of the global batch, in the steps before it
    std::string source;      // empty if the run ended first
    double resumed_s = 0;
    state::Version resumed_from = 0;
    double bytes = 0;
    bool unprotected = false;
    double mean_lost_work_s = -1;  // negative unless it went back to a periodic checkpoint at a set time
    std::string explanation;
    std::string document;  // as JSON
  };

  double start_s = 0;  // later than 0 if it had to wait for nodes
  std::vector<Mark> marks;
  std::vector<Stop> stops;
  std::vector<std::string> events;  // rows of events.csv, without the policy
};

/// All that is known of one policy in one scenario.
struct CaseRecord {
  std::optional<PolicyStart> start;
  std::map<int, RunRecord> runs;
  std::optional<RunLog> run_log;  // of run 0

  bool lacks(int run) const { return !start || (start->infeasible.empty() && !runs.contains(run)); }
};

PolicyStart policy_start_of(job::PlanCache& plans);
RunRecord record_of(job::PlanCache& plans, const job::Outcome& run);
RunLog run_log_of(job::PlanCache& plans, const job::Outcome& run);

}  // namespace elsim::study
