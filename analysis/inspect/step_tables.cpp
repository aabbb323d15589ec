// Builds the terminal output of `elsim step` and `elsim memory`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/inspect/step_report.hpp"
#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/layout/shares.hpp"

namespace elsim::inspect {
namespace {

using scenario::Scenario;

output::TableRow with_memory_columns(output::TableRow row) {
  row.insert(row.end(), {"weights", "gradients", "optimizer", "activations", "redundancy", "reserved",
                         "GPU total", "host"});
  return row;
}

output::TableRow with_memory(output::TableRow row, const Memory& memory) {
  for (const Bytes bytes : {memory.weights, memory.gradients, memory.optimizer, memory.activations,
                            memory.redundancy, memory.reserved, memory.total(), memory.host})
    row.push_back(to_text(bytes));
  return row;
}

std::string heading(const Scenario& scenario, const MemoryReport& report) {
  const int microbatches = report.layout().microbatches();
  return fmt::format("{}: {}, {}\n{}; {} micro-batch{} a replica\n", scenario.name,
                     output::describe(scenario.job.workload), output::protection_text(report.policy),
                     output::describe(report.layout()), microbatches, microbatches == 1 ? "" : "es");
}

std::string fit_text(const MemoryReport& report) {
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
  std::vector<output::TableRow> rows{
      {"traffic", "volume", "exposed", "busiest link", "messages of a GPU", "between nodes"}};
  for (const Traffic kind : traffic_kinds) {
    const TrafficProfile& traffic = profile.traffic[static_cast<std::size_t>(kind)];
    if (traffic.bytes == Bytes{}) continue;
    rows.push_back({output::word(kind), to_text(traffic.bytes), to_text(traffic.exposed),
                    fmt::format("{:.1f}%", 100 * traffic.utilization),
                    fmt::format("{:g} x {}", traffic.messages, to_text(traffic.message)),
                    traffic.inter_node ? "yes" : "no"});
  }
  return rows.size() == 1 ? "There is no traffic.\n" : output::format_table(rows);
}

/// Returns the nodes that hold the copies of the stage's first replica, such as "0, 2".
std::string holders_text(const MemoryReport& report, int stage) {
  const std::vector<int> nodes = starting_nodes(report.placement.workload(), report.layout());
  std::vector<int> holders;
  for (const Copy& copy : report.replication.copies) {
    if (copy.worker == report.placement.index(report.placement.worker(0, stage)))
      holders.push_back(nodes[copy.holders.front().node]);
  }
  return fmt::format("{}", fmt::join(holders, ", "));
}

std::string time_table(const MemoryReport& report, const StepReport& step) {
  const bool sends = !report.replication.copies.empty();
  std::vector<output::TableRow> rows{{"stage", "forward", "backward", "recompute", "idle"}};
  if (sends) rows.front().insert(rows.front().end(), {"held on nodes", "sends on an idle link"});
  for (int stage = 0; const StageProfile& time : step.profile.stages) {
    rows.push_back({std::to_string(stage), to_text(time.forward), to_text(time.backward),
                    to_text(time.recompute), to_text(time.idle)});
    std::vector<std::string> each;
    for (const std::optional<Seconds>& send : time.sends) {
      if (send) each.push_back(to_text(*send));
    }
    if (sends)
      rows.back().insert(rows.back().end(),
                         {holders_text(report, stage), fmt::format("{}", fmt::join(each, ", "))});
    ++stage;
  }
  std::string table = output::format_table(rows);
  if (!step.free_interval) return table;
  return table + fmt::format(
                     "Any send_every from {} up gives the same step, within 0.5%. Sends inside a step save "
                     "work only if "
                     "the layout stays after a failure.\n",
                     *step.free_interval);
}

std::string stage_table(const MemoryReport& report) {
  const std::vector<SendEvery>& intervals = report.replication.send_every;
  std::vector<output::TableRow> rows{with_memory_columns({"stage", "layers"})};
  if (!intervals.empty()) rows.front().emplace_back("send every (previous/next)");
  for (int stage = 0; stage < std::ssize(report.stages); ++stage) {
    const double layers = layers_of(*report.placement.workload().model, report.layout().stage(stage));
    rows.push_back(with_memory({std::to_string(stage), fmt::format("{:.4g}", layers)}, report.stages[stage]));
    if (!intervals.empty())
      rows.back().push_back(fmt::format("{}/{}", intervals[stage].previous, intervals[stage].next));
  }
  return output::format_table(rows);
}

/// Returns a table of each GPU's ranks, with one row for each of the first 16 nodes.
std::string gpu_map(const Placement& placement) {
  constexpr int most_nodes = 16;
  const bool has_cp = placement.layout().options.cp > 1;
  std::vector<output::TableRow> rows;
  for (const Rank& rank : ranks_of(placement)) {
    if (rank.place.gpu == 0 && std::ssize(rows) == most_nodes) break;
    if (rank.place.gpu == 0) rows.push_back({fmt::format("node {}", rank.place.node)});
    rows.back().push_back(
        fmt::format("s{}d{}{}t{}", rank.stage, rank.dp, has_cp ? fmt::format("c{}", rank.cp) : "", rank.tp));
  }
  const int more = placement.fabric().nodes() - most_nodes;
  return fmt::format("Each GPU's stage, dp rank{} and tp rank:\n{}{}", has_cp ? ", cp rank" : "",
                     output::format_table(rows),
                     more > 0 ? fmt::format("and {} more, which --json lists\n", more) : "");
}

void add_module(std::vector<output::TableRow>& rows, const Module& module, const Layout& layout, int stage,
                std::size_t depth) {
  rows.push_back({std::string(2 * depth, ' ') + module.name +
                      (module.count > 1 ? fmt::format(" (each of {})", module.count) : ""),
                  output::count_text(module.params.total()),
                  output::count_text(shares_of(layout, stage, module.params).run), to_text(module.kept)});
  for (const Module& child : module.children) add_module(rows, child, layout, stage, depth + 1);
}

}  // namespace

std::string step_tables(const Scenario& scenario, const MemoryReport& memory, const StepReport& step) {
  return fmt::format(
      "{}\nA step takes {} (closed-form estimate {}): {:.0f} tokens/s, MFU {:.1f}%, bubble "
      "{:.1f}%.\n\n{}\n{}\n{}\n{}\n{}",
      heading(scenario, memory), to_text(step.profile.time), to_text(step.estimate), step.tokens_per_second,
      100 * step.mfu, 100 * step.profile.bubble, time_table(memory, step), traffic_table(step.profile),
      gpu_map(memory.placement), stage_table(memory), fit_text(memory));
}

std::string memory_tables(const Scenario& scenario, const MemoryReport& report, std::optional<int> rank) {
  const Model& model = *scenario.job.workload.model;
  const Rank shown = ranks_of(report.placement)[rank.value_or(0)];
  std::vector<output::TableRow> modules{
      {"module", "parameters", "on one GPU, before ZeRO", "activations of a micro-batch"}};
  add_module(modules, modules_of(report.placement, shown), report.layout(), shown.stage, 0);
  std::string text = fmt::format("{}\n{}\n{}\n", heading(scenario, report), output::format_table(modules),
                                 stage_table(report));
  if (rank) {
    text += fmt::format(
        "Rank {} is GPU {} of node {}: stage {}, dp rank {}, cp rank {}, tp rank {}. It runs {} "
        "parameters.\n{}\n",
        shown.rank, shown.place.gpu, shown.place.node, shown.stage, shown.dp, shown.cp, shown.tp,
        output::count_text(held_shares(model, report.layout(), shown.stage).run),
        output::format_table(
            {with_memory_columns({"rank"}), with_memory({std::to_string(*rank)}, report.ranks[*rank])}));
  }
  return text + fit_text(report);
}

std::string zero_tables(double params, int dp, const std::array<Memory, 4>& table) {
  std::vector<output::TableRow> rows{{"ZeRO", "weights", "gradients", "optimizer", "total"}};
  for (std::size_t zero = 0; zero < table.size(); ++zero) {
    const Memory& memory = table[zero];
    rows.push_back({std::to_string(zero), to_text(memory.weights), to_text(memory.gradients),
                    to_text(memory.optimizer), to_text(memory.total())});
  }
  return fmt::format("The state of {} parameters on each of {}, without activations:\n\n{}",
                     output::count_text(params), output::counted(dp, "GPU"), output::format_table(rows));
}

}  // namespace elsim::inspect
