#include "analysis/study/figures.hpp"

#include <cmath>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/study/collect.hpp"
#include "sim/base/invariant.hpp"

namespace elsim::study {
namespace {

using job::Outcome;

double as_number(Time time) { return to_seconds(time).value; }
double as_number(std::int64_t count) { return static_cast<double>(count); }
double as_number(double amount) { return std::round(amount); }
double as_number(Bytes bytes) { return std::round(bytes.value); }
double as_number(std::optional<Seconds> time) { return time ? time->value : no_figure; }

template <class Member>
auto field(Member Outcome::* member) {
  return [=](const Outcome& run, const Cluster& /*cluster*/) { return as_number(run.*member); };
}

Figure recoveries_from(state::Source source, const std::string& where, const std::string& meaning) {
  return {fmt::format("recoveries.{}", output::word(source)), Unit::count, "recoveries from " + where,
          meaning, [=](const Outcome& run, const Cluster& /*cluster*/) {
            return as_number(run.recoveries[static_cast<std::size_t>(source)]);
          }};
}

Figure time_in(Phase phase, const std::string& meaning) {
  const std::string word = output::word(phase);
  return {"time_s." + word, Unit::seconds, std::string("time for ") + output::label(phase), meaning,
          [=](const Outcome& run, const Cluster& /*cluster*/) { return as_number(run.time[phase]); }};
}

double goodput(const Outcome& run, const Cluster& /*cluster*/) { return run.goodput(); }

double paid_goodput(const Outcome& run, const Cluster& cluster) {
  const bool pays_all = cluster.billing == Billing::reserved || run.held == Seconds{};
  return run.goodput() *
         (cluster.nodes / (pays_all ? cluster.all_nodes() : run.held / to_seconds(run.elapsed)));
}

double gpu_hours(const Outcome& run, const Cluster& cluster) {
  const bool reserved = cluster.billing == Billing::reserved;
  return (reserved ? to_seconds(run.elapsed) * cluster.all_nodes() : run.held).value * cluster.gpus_per_node /
         3600;
}

double cost(const Outcome& run, const Cluster& cluster) {
  return cluster.price_per_gpu_hour * gpu_hours(run, cluster);
}

double downtime(const Outcome& run, const Cluster& /*cluster*/) {
  Time down{};
  for (const Phase phase : output::reconfiguration_phases) {
    if (phase != Phase::lost_work && phase != Phase::checkpoint) down += run.time[phase];
  }
  return as_number(down);
}

std::string value_text(Unit unit, double value) {
  if (unit == Unit::seconds) return to_text(Seconds{value});
  if (unit == Unit::bytes) return to_text(Bytes{value});
  if (unit == Unit::tokens) return output::count_text(value);
  return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string points_margin(Mean mean) {
  return mean.margin ? fmt::format(" ±{:.2f}", 100 * *mean.margin) : "";
}

}  // namespace

// A new figure goes at the end, so that no column of runs.csv moves.
const std::vector<Figure>& figures() {
  using state::Source;
  static const std::vector<Figure> all{
      {"elapsed_s", Unit::seconds, "elapsed", "The length of the run.", field(&Outcome::elapsed), true},
      {"steps", Unit::count, "steps", "The steps that were kept.", field(&Outcome::steps), true},
      {"tokens", Unit::tokens, "tokens", "The tokens in those steps.", field(&Outcome::tokens), true},
      {"goodput", Unit::share, "goodput",
       "`time_s.useful` / `elapsed_s`. For several runs it is the ratio of the two means.", goodput, true},
      {"paid_goodput", Unit::share, "goodput with spares charged",
       "`goodput` x `cluster.nodes` / the mean number of nodes that are paid for.", paid_goodput, true},
      {"cost", Unit::money, "cost", "`gpu_hours` x `cluster.price_per_gpu_hour`.", cost, true},
      {"failures", Unit::count, "failures",
       "How often a node went down or its processes crashed. Spares count too.", field(&Outcome::failures)},
      {"interruptions", Unit::count, "interruptions",
       "How often failures stopped the job. Further failures before it resumes belong to the same "
       "interruption.",
       field(&Outcome::interruptions)},
      {"resizes", Unit::count, "resizes",
       "Planned changes: after a `resize` event or a preemption notice, or to grow back.",
       field(&Outcome::resizes)},
      {"checkpoints", Unit::count, "checkpoints", "The checkpoints that committed.",
       field(&Outcome::checkpoints)},
      {"optimizer_resets", Unit::count, "optimizer resets",
       "The recoveries after which optimizer state started from zero.", field(&Outcome::optimizer_resets)},
      {"transfer_bytes", Unit::bytes, "state moved",
       "The bytes that entered nodes during reconfigurations, from other nodes or from storage.",
       field(&Outcome::transfer_bytes)},
      {"downtime_s", Unit::seconds, "downtime", "The sum of the times from `time_s.detect` to `time_s.load`.",
       downtime},
      recoveries_from(Source::peer, "live GPUs", "The recoveries from failures that needed only live GPUs."),
      recoveries_from(Source::replica, "copies",
                      "The recoveries that needed a redundant copy, and no checkpoint."),
      recoveries_from(Source::checkpoint, "checkpoints",
                      "The recoveries that loaded a checkpoint from storage."),
      recoveries_from(Source::scratch, "scratch", "The recoveries that started the job over."),
      time_in(Phase::useful,
              "The tokens that were kept, counted in steps of the global batch, x the reference step."),
      time_in(Phase::degraded,
              "The time that kept steps lost to a slower layout or node. It is negative in a faster layout, "
              "such as "
              "one on more nodes, and goodput can then exceed 1."),
      time_in(Phase::redundancy, "The further time that kept steps lost to redundant sends."),
      time_in(Phase::checkpoint,
              "The further time that kept steps lost to checkpoints in flight, and all blocking writes."),
      time_in(Phase::lost_work, "The time in steps that were thrown away or not finished."),
      time_in(Phase::detect, "The time from faults to their detection."),
      time_in(Phase::waiting, "The time that the job stood still for lack of nodes."),
      time_in(Phase::regroup, "The time to rebuild communicators."),
      time_in(Phase::restart, "The time to start the job's processes again."),
      time_in(Phase::transfer, "The time to move state between the job's nodes."),
      time_in(Phase::load, "The time to load checkpoints."),
      {"checkpoint_every_s", Unit::seconds, "checkpoint interval",
       "The training time between checkpoints in the starting layout, stated or derived. It is null if none "
       "is written.",
       field(&Outcome::checkpoint_every)},
      {"unprotected_s", Unit::seconds, "time unprotected",
       "The time spent training while a copy that the policy wants was missing.",
       field(&Outcome::unprotected)},
      {"reduced_batch_s", Unit::seconds, "time at a reduced batch",
       "The time spent training at less than the global batch.", field(&Outcome::reduced_batch)},
      {"gpu_hours", Unit::gpu_hours, "time paid for",
       "The GPU-hours that `cluster.billing` charges for, spare and idle GPUs included.", gpu_hours}};
  return all;
}

std::vector<std::string> column_names() { return collect(figures(), &Figure::name); }

Column::Column(const char* name)
    : index(std::ranges::find(figures(), std::string_view(name), &Figure::name) - figures().begin()) {
  ensure(index < figures().size(), "every figure that is used is declared");
}
Column::Column(state::Source source)
    : index(Column("recoveries.peer").index + static_cast<std::size_t>(source)) {}
Column::Column(Phase phase) : index(Column("time_s.useful").index + static_cast<std::size_t>(phase)) {}

std::string to_text(Column column, Mean mean) {
  const Unit unit = column->unit;
  if (std::isnan(mean.value)) return "-";
  if (unit == Unit::share) return fmt::format("{:.2f}%{}", 100 * mean.value, points_margin(mean));
  const double margin = mean.margin.value_or(0);
  if (margin == 0) return value_text(unit, mean.value);
  const bool whole = unit == Unit::money && margin >= 1;
  return value_text(unit, mean.value) + " ±" + value_text(unit, whole ? std::round(margin) : margin);
}

std::string points_text(Mean difference) {
  return fmt::format("{:+.2f}{}", 100 * difference.value, points_margin(difference));
}

}  // namespace elsim::study
