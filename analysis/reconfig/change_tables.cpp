// Builds the terminal output of `elsim reconfig`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"
#include "analysis/reconfig/change_report.hpp"
#include "sim/base/invariant.hpp"

namespace elsim::reconfig {
namespace {

std::string link_text(const transfer::Bottleneck& link) {
  // The texts are in the order of LinkKind. {0} is the number of the NIC or the GPU, and {1} its owner.
  constexpr std::array texts{"out of NIC {0} of node {1}",
                             "into NIC {0} of node {1}",
                             "the intra-node link out of GPU {0} of node {1}",
                             "the intra-node link into GPU {0} of node {1}",
                             "PCIe out of GPU {0} of node {1}",
                             "PCIe into GPU {0} of node {1}",
                             "the uplink out of rack {1}",
                             "the uplink into rack {1}",
                             "out of storage",
                             "into storage",
                             "the storage bandwidth of node {1}",
                             "out of the disks of node {1}",
                             "into the disks of node {1}",
                             "the software's rate for snapshots on node {1}",
                             "the software's rate for saves on node {1}",
                             "the software's rate for loads on node {1}",
                             "the software's rate for moves into node {1}"};
  return fmt::format(fmt::runtime(texts[static_cast<std::size_t>(link.kind)]), link.index, link.owner);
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
  std::vector<output::TableRow> rows{
      {"into nodes", "from GPUs", "from hosts", "from storage", "from disks", "all"}};
  const auto add_row = [&](const char* name, const auto& by_holder, Bytes all) {
    rows.push_back({name, to_text(by_holder[0]), to_text(by_holder[1]), to_text(by_holder[2]),
                    to_text(by_holder[3]), to_text(all)});
  };
  for (std::size_t kind = 0; kind < state_words.size(); ++kind)
    add_row(state_words[kind], volumes.entering[kind], volumes.by_state[kind]);
  add_row("all", volumes.by_holder, total);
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
  text += fact("Within nodes", to_text(volumes.from_own_gpus) + " between GPUs, " +
                                   to_text(volumes.from_own_host) + " from the host");
  text += fact("Lower bounds",
               fmt::format("{} and {}; the plan moves {} in {}", to_text(analysis.least_bytes),
                           to_text(analysis.least_time), to_text(move.bytes), to_text(move.time)));
  const transfer::Bottleneck& link = analysis.bottleneck;
  text +=
      fact("Bottleneck", link_text(link) + ": " + to_text(link.bytes) + ", busy for " + to_text(link.busy));
  if (const auto& pair = volumes.busiest_pair) {
    const std::string from = pair->first < 0 ? "storage" : fmt::format("node {}", change.number(pair->first));
    text += fact("Busiest pair", fmt::format("{} to node {}: {}", from, change.number(pair->second),
                                             to_text(volumes.by_nodes.at(*pair))));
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
  const std::vector<RankVolume> ranks =
      rank_volumes(workload.cluster, report.change, priced, present(result.to).gpus());
  if (!priced.move.plan.transfers.empty()) {
    const auto sender = std::ranges::max_element(ranks, {}, &RankVolume::sent);
    const auto receiver = std::ranges::max_element(ranks, {}, &RankVolume::received);
    text += fact("Busiest ranks",
                 fmt::format("{} sends {}, and {} receives {}", sender - ranks.begin(), to_text(sender->sent),
                             receiver - ranks.begin(), to_text(receiver->received)));
  }
  if (analysis->unprotected > Seconds{})
    text += fact("Unprotected", "for the first " + to_text(analysis->unprotected) + " of training");
  if (result.restore.in_memory())
    text += fact("By checkpoint",
                 to_text(analysis->restart.total()) + ": " + phases_text(analysis->restart.time));
  if (!analysis->payback_steps) return text + fact("Pays off", "never: the new layout is no faster");
  return text + fact("Pays off", "after " + output::counted(*analysis->payback_steps, "step"));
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
      rows.push_back({fmt::format("from {}", matrix.sizes[from].nodes)});
      for (const CostMatrix::Cell& cell : matrix.cells[from])
        rows.back().push_back(cell.time ? to_text(cell.*figure) : "-");
    }
    return "\n" + output::format_table(rows);
  };
  return text + table("in all", &CostMatrix::Cell::total) + table("moving", &CostMatrix::Cell::moving) +
         table("into nodes", &CostMatrix::Cell::bytes);
}

}  // namespace elsim::reconfig
