// Builds the terminal output of `elsim reconfig`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"
#include "analysis/reconfig/change_report.hpp"

namespace elsim::reconfig {
namespace {

std::string link_text(const transfer::Bottleneck& link) {
  const auto of_node = [&](const char* what) {
    return fmt::format("{} {} of node {}", what, link.index, link.owner);
  };
  switch (link.kind) {
    case transfer::LinkKind::nic_out:
      return "out of " + of_node("NIC");
    case transfer::LinkKind::nic_in:
      return "into " + of_node("NIC");
    case transfer::LinkKind::intra_node_out:
      return "the intra-node link out of " + of_node("GPU");
    case transfer::LinkKind::intra_node_in:
      return "the intra-node link into " + of_node("GPU");
    case transfer::LinkKind::pcie_out:
      return "PCIe out of " + of_node("GPU");
    case transfer::LinkKind::pcie_in:
      return "PCIe into " + of_node("GPU");
    case transfer::LinkKind::uplink_out:
      return fmt::format("the uplink out of rack {}", link.owner);
    case transfer::LinkKind::uplink_in:
      return fmt::format("the uplink into rack {}", link.owner);
    case transfer::LinkKind::storage_read:
      return "out of storage";
    case transfer::LinkKind::storage_write:
      break;
  }
  return "into storage";
}

/// Lists the phases that take any time: "detect 30 s, regroup 15 s".
std::string phases_text(const TimeByPhase& time) {
  std::vector<std::string> items;
  for (const Phase phase : change_phases) {
    if (time[phase] > Time{})
      items.push_back(fmt::format("{} {}", output::word(phase), to_text(to_seconds(time[phase]))));
  }
  return items.empty() ? "nothing changes" : fmt::format("{}", fmt::join(items, ", "));
}

std::string volume_table(const Volumes& volumes, Bytes total) {
  std::vector<output::TableRow> rows{{"into nodes", "from GPUs", "from hosts", "from storage", "all"}};
  for (std::size_t kind = 0; kind < state_words.size(); ++kind) {
    output::TableRow& row = rows.emplace_back(output::TableRow{state_words[kind]});
    for (const Bytes bytes : volumes.entering[kind]) row.push_back(to_text(bytes));
    row.push_back(to_text(volumes.of_state(kind)));
  }
  output::TableRow& sums = rows.emplace_back(output::TableRow{"all"});
  for (std::size_t holder = 0; holder < holder_words.size(); ++holder)
    sums.push_back(to_text(volumes.from_holder(holder)));
  sums.push_back(to_text(total));
  return output::format_table(rows);
}

std::string staging_text(const transfer::Staging& staging) {
  if (!staging.frees_early) return "the old state fits beside the new";
  Bytes in_hosts;
  Bytes in_storage;
  for (const transfer::Transfer& transfer : staging.parking.transfers)
    (transfer.to.is_storage() ? in_storage : in_hosts) += transfer.bytes;
  std::string text = "old state is freed on the way, in " + output::counted(staging.waves, "wave");
  if (in_hosts > Bytes{}) text += fmt::format("; {} waits in host memory", to_text(in_hosts));
  if (in_storage > Bytes{}) text += fmt::format("; {} waits in storage", to_text(in_storage));
  return text;
}

std::string fact(const char* name, const std::string& text) { return fmt::format("{:14}{}\n", name, text); }

std::string move_text(const NodeChange& change, const PricedChange& priced, const ChangeAnalysis& analysis) {
  const transfer::Move& move = priced.move;
  if (move.plan.transfers.empty()) return "No state moves.\n\n";
  const Volumes volumes(move);
  std::string text = volume_table(volumes, move.bytes) + "\n";
  text += fact("Within nodes", fmt::format("{} between GPUs, {} from the host",
                                           to_text(volumes.from_own_gpus), to_text(volumes.from_own_host)));
  text += fact("Lower bounds",
               fmt::format("{} and {}; the plan moves {} in {}", to_text(analysis.least_bytes),
                           to_text(analysis.least_time), to_text(move.bytes), to_text(move.time)));
  const transfer::Bottleneck& link = analysis.bottleneck;
  text += fact("Bottleneck",
               fmt::format("{}: {}, busy for {}", link_text(link), to_text(link.bytes), to_text(link.busy)));
  if (const auto pair = volumes.busiest_pair()) {
    const auto [from, to] = pair->first;
    text +=
        fact("Busiest pair", fmt::format("{} to node {}: {}",
                                         from < 0 ? "storage" : fmt::format("node {}", change.number(from)),
                                         change.number(to), to_text(pair->second)));
  }
  return text + fact("GPU memory", staging_text(move.staging));
}

}  // namespace

std::string change_tables(const scenario::Scenario& scenario, const ChangeReport& report) {
  const Workload& workload = scenario.job.workload;
  const ChangeResult& result = report.result;
  const std::optional<ChangeAnalysis>& analysis = report.analysis;
  std::string text = fmt::format("{} under {}: {}\n", scenario.name, report.policy, describe(report.change));
  const auto line = [&](const char* name, const Layout& layout, Seconds ChangeAnalysis::* step) {
    return fmt::format("{:6}{}: {}{}\n", name, output::counted(nodes_of(workload, layout), "node"),
                       output::describe(layout),
                       analysis ? fmt::format("; {} a step", to_text((*analysis).*step)) : "");
  };
  if (result.from) text += line("From", *result.from, &ChangeAnalysis::step_before);
  if (result.to) text += line("To", *result.to, &ChangeAnalysis::step_after);
  const std::optional<std::string> obstacle = obstacle_to(result, *workload.model);
  if (!result.priced || !analysis)
    return text + fmt::format("\nThe change cannot be made: {}.\n", obstacle.value_or(""));

  const PricedChange& priced = *result.priced;
  text += fmt::format("\nThe change takes {}: {}.\n", to_text(priced.total()), phases_text(priced.time));
  if (obstacle) text += fmt::format("It goes through a checkpoint, since {}.\n", *obstacle);
  if (result.restore.resets_optimizer) text += "Lost optimizer state starts from zero.\n";
  text += "\n" + move_text(report.change, priced, *analysis);
  if (result.restore.in_memory())
    text += fact("By checkpoint", fmt::format("{}: {}", to_text(analysis->restart.total()),
                                              phases_text(analysis->restart.time)));
  return text + fact("Pays off", analysis->payback_steps
                                     ? "after " + output::counted(*analysis->payback_steps, "step")
                                     : "never: the new layout is no faster");
}

std::string matrix_tables(const scenario::Scenario& scenario, const CostMatrix& matrix) {
  std::string text = fmt::format("{} under {}: planned changes of size\n\n", scenario.name, matrix.policy);
  for (const CostMatrix::Size& size : matrix.sizes) {
    text += fmt::format("{}: {}\n", output::counted(size.nodes, "node"),
                        size.leader ? fmt::format("{}; {} a step", output::describe(size.leader->layout),
                                                  to_text(size.leader->step))
                                    : size.shortage);
  }
  const auto table = [&](const char* title, auto figure) {
    std::vector<output::TableRow> rows{{title}};
    for (std::size_t from = 0; from < matrix.sizes.size(); ++from) {
      rows.front().push_back(fmt::format("to {}", matrix.sizes[from].nodes));
      output::TableRow& row =
          rows.emplace_back(output::TableRow{fmt::format("from {}", matrix.sizes[from].nodes)});
      for (const CostMatrix::Cell& cell : matrix.cells[from])
        row.push_back(cell.time ? to_text(cell.*figure) : "-");
    }
    return "\n" + output::format_table(rows);
  };
  return text + table("in all", &CostMatrix::Cell::total) + table("moving", &CostMatrix::Cell::moving) +
         table("into nodes", &CostMatrix::Cell::bytes);
}

}  // namespace elsim::reconfig
