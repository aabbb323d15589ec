#include "analysis/validate/measured.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "measured_files.hpp"
#include "sim/layout/memory.hpp"
#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/step/step_simulator.hpp"

namespace elsim::validate {
namespace {

using Of = Measurement::Of;

scenario::Fragment scenario_of(const scenario::Value& row) {
  scenario::Fragment scenario(row.node().origin);
  const auto copy = [&](const std::string& section, std::initializer_list<const char*> columns) {
    for (const char* column : columns) scenario.copy(section + "." + column, row[column]);
  };
  copy("model", {"layers", "hidden", "heads", "kv_heads", "ffn", "vocab", "gated_mlp"});

  scenario.copy("model.tied_embeddings", row["tied"]);
  if (scenario::count_or(row["experts"], 0) > 0) copy("model.moe", {"experts", "top_k", "expert_ffn"});

  const int per_node = row["gpus_per_node"].count(256);
  scenario.set("cluster.nodes", (row["gpus"].count(1 << 20) + per_node - 1) / per_node);
  scenario.set("cluster.inter_node.bandwidth",
               fmt::format("{}Gbps", row["nic_gbps_per_node"].number(0.001, 1e9)));
  copy("cluster", {"gpu", "gpus_per_node"});
  copy("cluster.inter_node", {"nics"});

  // These columns are required, because no default would be right. `count` throws if one is missing.
  for (const char* column : {"seq", "global_batch"}) row[column].count(1 << 30);
  scenario.copy("training.seq_len", row["seq"]);
  copy("training", {"global_batch", "precision", "framework", "flash_attention"});
  scenario.copy("training.overlap.tp", row["tp_overlap"]);

  copy("layout", {"tp", "pp", "cp", "ep", "dp", "zero", "micro_batch", "recompute"});
  scenario.copy("layout.chunks", row["vpp"]);
  scenario.copy("layout.sequence_parallel", row["sequence_parallel"]);
  return scenario;
}

Measurement measurement_of(const scenario::Value& row) {
  Measurement measurement{row["id"].text(), row["source"].text()};
  scenario::Fragment scenario = scenario_of(row);
  if (row.node().find("gib") == nullptr) {
    measurement.value = row["step_s"].number(1e-6, 1e9);
  } else {
    measurement.value = row["gib"].number(1e-6, 1e9) * 0x1p30;
    if (row["pp_stage"].text() != "max")
      measurement.stage = row["pp_stage"].count(0, scenario::count_or(row["pp"], 1) - 1);
    measurement.of = Of::memory;
    if (row["kind"].word({"measured", "formula"}) == 1) {
      // The published formulas count 18 bytes for each parameter of the transformer layers, and nothing else.
      measurement.of = row["measured"].text() == "activations" ? Of::layer_activations : Of::layer_state;
      scenario.set("model.vocab", 1);
      scenario.set("training.bytes_per_param.gradients", 4);
    }
  }
  measurement.scenario = scenario.root();
  measurement.site = measurement.source + ' ' + row["gpu"].text();
  return measurement;
}

void add_recent_runs(std::vector<Measurement>& all) {
  const scenario::Node file =
      scenario::parse_yaml(embedded::recent_runs, "presets/measured/recent_runs.yaml");
  for (const scenario::Node& source : file.children) {
    for (const scenario::Node& entry : source.children) {
      const scenario::Value row(entry);
      Measurement run{
          row["id"].text(),       source.key, Of::step_time,       row["step_s"].number(1e-6, 1e9),     -1,
          row["scenario"].node(), true,       !row["unexpressed"], source.key + ' ' + row["gpu"].text()};
      all.push_back(run);
      if (!row["memory_bytes"]) continue;
      run.of = Of::memory;
      run.value = row["memory_bytes"].number(1, 1e15);
      all.push_back(run);
    }
  }
}

std::vector<Measurement> read_measurements(const std::vector<scenario::Value>& rows) {
  std::vector<Measurement> all(rows.size());
  std::ranges::transform(rows, all.begin(), measurement_of);
  return all;
}

std::vector<scenario::Value> published_step_times() {
  return scenario::parse_csv(embedded::step_times, "presets/measured/step_times.csv", "id");
}

std::vector<scenario::Value> published_memory() {
  return scenario::parse_csv(embedded::memory, "presets/measured/memory.csv", "id");
}

/// Returns the row's columns that neither built-in table has.
scenario::Keys unknown_columns(const scenario::Value& row) {
  const scenario::Node known =
      overlay(published_step_times().front().node(), published_memory().front().node());
  scenario::Keys unknown;
  for (const scenario::Node& cell : row.node().children) {
    if (known.find(cell.key) == nullptr) unknown.push_back(cell.key);
  }
  return unknown;
}

}  // namespace

scenario::Scenario read_run(const Measurement& measurement, const scenario::Constants& constants,
                            const std::vector<scenario::Override>& changes) {
  scenario::Scenario scenario = scenario::read_scenario(measurement.scenario, "measured", changes, constants);
  if (!scenario.job.layout) scenario::Value(measurement.scenario).fail("expected the run's tp, pp and dp");
  return scenario;
}

std::vector<Measurement> read_measurements(const std::string& csv, const std::string& name,
                                           std::vector<std::string>& notes) {
  const std::vector<scenario::Value> rows = scenario::parse_csv(csv, name, "id");
  std::vector<Measurement> all = read_measurements(rows);
  if (const scenario::Keys unknown = unknown_columns(rows.front()); !unknown.empty())
    notes.push_back(fmt::format("{}: these columns are not read: {}", name, fmt::join(unknown, ", ")));
  std::set<std::string> said;
  for (const Measurement& measurement : all) {
    for (const std::string& note : read_run(measurement).notes) {
      if (said.insert(note).second) notes.push_back(measurement.scenario.origin + ": " + note);
    }
  }
  return all;
}

std::vector<Measurement> published_measurements() {
  std::vector<Measurement> all = read_measurements(published_step_times());
  std::ranges::move(read_measurements(published_memory()), std::back_inserter(all));
  add_recent_runs(all);
  return all;
}

double predict(const Measurement& measurement, const scenario::Constants& constants,
               const std::vector<scenario::Override>& changes) {
  const scenario::Scenario scenario = read_run(measurement, constants, changes);
  const Placement placement(scenario.job.workload, scenario.job.layout.value_or(Layout{}));
  if (measurement.of == Of::step_time)
    return to_seconds(StepSimulator(placement, {}, Fidelity::jump).step().duration).value;

  const std::vector<Memory> stages = memory_by_stage(placement, {});
  const Memory& memory = measurement.stage < 0 ? *std::ranges::max_element(stages, {}, &Memory::total)
                                               : stages[measurement.stage];
  if (measurement.of == Of::layer_state) return (memory.weights + memory.gradients + memory.optimizer).value;
  return (measurement.of == Of::layer_activations ? memory.activations : memory.total()).value;
}

}  // namespace elsim::validate
