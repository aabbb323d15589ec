// Draws the plots of `elsim step`.

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/inspect/step_report.hpp"
#include "analysis/output/gantt.hpp"
#include "analysis/output/words.hpp"

namespace elsim::inspect {
namespace {

constexpr int most_drawn_stages = 64;
constexpr int most_drawn_nodes = 32;

/// The kinds of span in the schedule. The first three are in the order of `Pass::Kind`.
enum Drawn : std::uint8_t {
  forward_pass,
  backward_pass,
  weights_pass,
  update_task,
  repeated_pass,
  dp_traffic,
  redundant_send
};

std::optional<Drawn> drawn_as(const Task& task) {
  if (task.traffic == Traffic::redundancy) return redundant_send;
  if (task.traffic == Traffic::dp) return dp_traffic;
  if (task.traffic == Traffic::pp) return std::nullopt;
  if (task.yields) return repeated_pass;
  return task.owner.pass ? static_cast<Drawn>(task.owner.pass->kind) : update_task;
}

output::Plot schedule_plot(const std::string& title, StepSimulator& simulator) {
  output::Gantt chart{"schedule",
                      title,
                      "time since the start of the step",
                      {{"forward", "#88CCEE", -0.42, 0.12},
                       {"backward", "#332288", -0.42, 0.12},
                       {"weight gradients", "#44AA99", -0.42, 0.12},
                       {"update", "#DDCC77", -0.42, 0.12},
                       {"repeated for a source", "#CC6677", -0.42, 0.12},
                       {"dp traffic", "#999999", 0.15, 0.27},
                       {"redundant sends", "#D55E00", 0.3, 0.42}}};
  for (int stage = 0; stage < std::min(simulator.placement().stages(), most_drawn_stages); ++stage)
    chart.rows.push_back({fmt::format("stage {}", stage)});
  const auto [graph, run, snapshot] = execute_step(simulator);
  for (std::size_t id = 0; id < graph->tasks.size(); ++id) {
    const Owner& owner = graph->tasks[id].owner;
    const std::optional<Drawn> kind = drawn_as(graph->tasks[id]);
    if (kind && owner.stage >= 0 && owner.stage < most_drawn_stages && owner.replica == 0 &&
        run.ends[id] > run.starts[id])
      chart.rows[owner.stage].spans.push_back({*kind, run.starts[id], run.ends[id]});
  }
  for (output::Gantt::Row& row : chart.rows) {
    if (snapshot) row.spans.push_back({redundant_send, {}, snapshot->second});
  }
  return to_plot(chart);
}

/// Each cell shows a GPU's rank, its place in the layout, and the ranks that hold its copies.
output::Plot gpu_map_plot(const std::string& title, const MemoryReport& memory) {
  const int per_node = memory.placement.workload().cluster.gpus_per_node;
  const int nodes = std::min(memory.placement.fabric().nodes(), most_drawn_nodes);
  std::map<int, std::vector<int>> holders;
  for (const HeldCopy& copy : held_copies(memory.placement, memory.replication))
    holders[copy.from_rank].push_back(copy.to_rank);
  std::string data = "# gpu\trow\tstage\trank\n";
  std::string labels;
  for (const Rank& rank : ranks_of(memory.placement)) {
    const int row = rank.rank / per_node;
    if (row == nodes) break;
    data += fmt::format("{}\t{}\t{}\t{}\n", rank.place.gpu, row, rank.stage, rank.rank);
    if (rank.place.gpu == 0)
      labels += fmt::format("set label 'node {}' at -0.55, {} right\n", rank.place.node, row);
    labels += fmt::format("set label '{}: s{} d{} t{}' at {}, {} - 0.17 center front\n", rank.rank,
                          rank.stage, rank.dp, rank.tp, rank.place.gpu, row);
    if (holders.contains(rank.rank))
      labels += fmt::format("set label 'held by {}' at {}, {} + 0.2 center font ',10' front\n",
                            fmt::join(holders[rank.rank], ", "), rank.place.gpu, row);
  }
  const std::string script = fmt::format(R"(set title {}
set xlabel 'Each cell gives the rank, its stage (s), its dp rank (d) and its tp rank (t)'
set lmargin 12
set xrange [-0.5:{} - 0.5]
set yrange [{} - 0.5:-0.5]
unset border
unset tics
set style fill solid noborder
{}plot data using 1:2:(0.48):(0.46):(int($3) % 2 ? 0xF6E3B4 : 0xA9CFE8) with boxxyerror linecolor rgb variable notitle
)",
                                         output::plot_title(title), per_node, nodes, labels);
  return {"gpu_map",
          output::preamble("gpu_map", std::max(130 + 104 * per_node, 720), 100 + 44 * nodes) + script, data};
}

}  // namespace

std::vector<output::Plot> step_plots(const scenario::Scenario& scenario, const MemoryReport& memory,
                                     StepSimulator& simulator) {
  const std::string subject = fmt::format("{}, {}: ", scenario.name, output::protection_text(memory.policy));
  const bool is_cut = memory.placement.fabric().nodes() > most_drawn_nodes;
  return {schedule_plot(subject + "one step of the first replica", simulator),
          gpu_map_plot(subject + (is_cut ? fmt::format("the GPUs of the first {} nodes", most_drawn_nodes)
                                         : "the GPUs"),
                       memory)};
}

}  // namespace elsim::inspect
