#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/tables/table.hpp"
#include "analysis/tables/tables.hpp"
#include "analysis/words.hpp"
#include "sim/layout/shares.hpp"

namespace elsim {
namespace {

const TableRow memory_columns{"weights",    "gradients", "optimizer", "activations",
                              "redundancy", "reserved",  "GPU total", "host"};

TableRow with_memory(TableRow row, const Memory& memory) {
  for (const Bytes bytes : {memory.weights, memory.gradients, memory.optimizer, memory.activations,
                            memory.redundancy, memory.reserved, memory.total(), memory.host}) {
    row.push_back(to_text(bytes));
  }
  return row;
}

TableRow with_memory_columns(TableRow row) {
  row.insert(row.end(), memory_columns.begin(), memory_columns.end());
  return row;
}

std::string heading(const Scenario& scenario, const MemoryReport& report) {
  const int microbatches = report.layout().microbatches();
  return fmt::format("{}: {}, {}\n{}; {} micro-batch{} a replica\n", scenario.name,
                     describe(scenario.job.workload), protection_text(report.policy),
                     describe(report.layout()), microbatches, microbatches == 1 ? "" : "es");
}

std::string fit_of(const MemoryReport& report) {
  const Cluster& cluster = report.placement.workload().cluster;
  if (!report.shortage)
    return fmt::format("It fits: each GPU has {} and each host {}.\n", to_text(cluster.gpu.memory),
                       to_text(cluster.host.memory));
  const std::string text = fmt::format("It does not fit: {}.\n", *report.shortage);
  if (report.remedies.empty())
    return text +
           "None of the changes that elsim tries makes it fit: combine recomputation, ZeRO, tp and more "
           "nodes.\n";
  return text + fmt::format("It would with any one of:\n  {}\n", fmt::join(report.remedies, "\n  "));
}

std::string traffic_table(const StepProfile& profile) {
  std::vector<TableRow> rows{{"traffic", "volume", "exposed", "busiest link"}};
  for (const Traffic kind : traffic_kinds) {
    const TrafficProfile& traffic = profile.traffic[static_cast<std::size_t>(kind)];
    if (traffic.bytes == Bytes{}) continue;
    rows.push_back({word(kind), to_text(traffic.bytes), to_text(traffic.exposed),
                    fmt::format("{:.1f}%", 100 * traffic.utilization)});
  }
  return rows.size() == 1 ? "There is no traffic.\n" : format_table(rows);
}

std::string stage_table(const MemoryReport& report) {
  const std::vector<SendEvery>& intervals = report.protection.send_every;
  std::vector<TableRow> rows{with_memory_columns({"stage", "layers"})};
  if (!intervals.empty()) rows.front().emplace_back("send every (previous/next)");
  for (int stage = 0; stage < std::ssize(report.stages); ++stage) {
    const double layers = layers_of(*report.placement.workload().model, report.layout().stage(stage));
    rows.push_back(with_memory({std::to_string(stage), fmt::format("{:.4g}", layers)}, report.stages[stage]));
    if (!intervals.empty())
      rows.back().push_back(fmt::format("{}/{}", intervals[stage].previous, intervals[stage].next));
  }
  return format_table(rows);
}

/// A row for each node, as far as is worth reading.
std::string gpu_map(const Placement& placement) {
  constexpr int most_nodes = 16;
  const bool has_cp = placement.layout().conventions.cp > 1;
  std::vector<TableRow> rows;
  for (const Rank& rank : ranks_of(placement)) {
    if (rank.place.gpu == 0 && std::ssize(rows) == most_nodes) break;
    if (rank.place.gpu == 0) rows.push_back({fmt::format("node {}", rank.place.node)});
    rows.back().push_back(
        fmt::format("s{}d{}{}t{}", rank.stage, rank.dp, has_cp ? fmt::format("c{}", rank.cp) : "", rank.tp));
  }
  const int more = placement.fabric().nodes() - most_nodes;
  return fmt::format("Each GPU's stage, dp rank{} and tp rank:\n{}{}", has_cp ? ", cp rank" : "",
                     format_table(rows),
                     more > 0 ? fmt::format("and {} more, which --json lists\n", more) : "");
}

void add_module(std::vector<TableRow>& rows, const Module& module, const Layout& layout, int stage,
                std::size_t depth) {
  rows.push_back({std::string(2 * depth, ' ') + module.name +
                      (module.count > 1 ? fmt::format(" (each of {})", module.count) : ""),
                  count_text(module.params.total()), count_text(shares_of(layout, stage, module.params).run),
                  to_text(module.kept)});
  for (const Module& child : module.children) add_module(rows, child, layout, stage, depth + 1);
}

}  // namespace

std::string step_tables(const Scenario& scenario, const MemoryReport& memory, const StepReport& step) {
  return fmt::format(
      "{}\nA step takes {} (closed-form estimate {}): {:.0f} tokens/s, MFU {:.1f}%, bubble "
      "{:.1f}%.\n\n{}\n{}\n{}\n{}",
      heading(scenario, memory), to_text(step.profile.time), to_text(step.estimate), step.tokens_per_second,
      100 * step.mfu, 100 * step.profile.bubble, traffic_table(step.profile), gpu_map(memory.placement),
      stage_table(memory), fit_of(memory));
}

std::string memory_tables(const Scenario& scenario, const MemoryReport& report, std::optional<int> rank) {
  const Model& model = *scenario.job.workload.model;
  const Rank shown = ranks_of(report.placement)[rank.value_or(0)];
  std::vector<TableRow> modules{
      {"module", "parameters", "on one GPU, before ZeRO", "activations of a micro-batch"}};
  add_module(modules,
             group("model",
                   model.modules(report.placement.shape(report.placement.worker(shown.dp, shown.stage), 0))),
             report.layout(), shown.stage, 0);
  std::string text =
      fmt::format("{}\n{}\n{}\n", heading(scenario, report), format_table(modules), stage_table(report));
  if (rank) {
    text += fmt::format(
        "Rank {} is GPU {} of node {}: stage {}, dp rank {}, cp rank {}, tp rank {}. It runs {} "
        "parameters.\n{}\n",
        shown.rank, shown.place.gpu, shown.place.node, shown.stage, shown.dp, shown.cp, shown.tp,
        count_text(held_shares(model, report.layout(), shown.stage).run),
        format_table(
            {with_memory_columns({"rank"}), with_memory({std::to_string(*rank)}, report.ranks[*rank])}));
  }
  return text + fit_of(report);
}

std::string zero_tables(double params, int dp, const std::array<Memory, 4>& table) {
  std::vector<TableRow> rows{{"ZeRO", "weights", "gradients", "optimizer", "total"}};
  for (std::size_t zero = 0; zero < table.size(); ++zero) {
    const Memory& memory = table[zero];
    rows.push_back({std::to_string(zero), to_text(memory.weights), to_text(memory.gradients),
                    to_text(memory.optimizer), to_text(memory.total())});
  }
  return fmt::format("The state of {} parameters on each of {}, without activations:\n\n{}",
                     count_text(params), counted(dp, "GPU"), format_table(rows));
}

}  // namespace elsim
