// `elsim reconfig` shows the cost of one change of nodes or layout, or of every change between some sizes.

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "analysis/reconfig/change_report.hpp"
#include "cli/commands.hpp"
#include "sim/base/input_error.hpp"
#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::cli {
namespace {

/// The most node counts that `--matrix` accepts.
constexpr std::size_t most_sizes = 64;
/// The most rows, headings included, that the plot of the phases should have.
constexpr std::size_t most_bars = 48;

/// Parses a flag's value such as "3,4" into numbers, and rejects duplicates.
std::vector<int> listed_numbers(const Arguments& arguments, const std::string& flag, int least, int most) {
  std::vector<int> numbers;
  const std::optional<std::string> text = arguments.value(flag);
  if (!text) return numbers;
  std::set<int> seen;
  std::istringstream stream(*text + ",");
  for (std::string item; std::getline(stream, item, ',');) {
    const scenario::Value value({.kind = scenario::Node::Kind::scalar, .text = item, .origin = "--" + flag});
    numbers.push_back(static_cast<int>(value.integer(least, most)));
    if (!seen.insert(numbers.back()).second) value.fail(item + " is given twice");
  }
  return numbers;
}

std::vector<int> numbers_of(const Arguments& arguments, const std::string& flag, int least, int most) {
  std::vector<int> numbers = listed_numbers(arguments, flag, least, most);
  std::ranges::sort(numbers);
  return numbers;
}

/// Returns the nodes that a flag lists. Each must be a node that the job starts on.
std::vector<int> nodes_named(const Arguments& arguments, const std::string& flag, const Cluster& cluster) {
  std::vector<int> own = cluster.first_nodes(cluster.nodes);
  std::ranges::sort(own);
  std::vector<int> nodes = numbers_of(arguments, flag, own.front(), own.back());
  for (const int node : nodes) {
    if (!std::ranges::binary_search(own, node))
      arguments.typed(flag).fail(
          "node {} is a spare; name one that the job starts on, as 'elsim step' lists them", node);
  }
  return nodes;
}

/// Returns the change that `--leave`, `--lost` and `--add` describe.
reconfig::NodeChange change_of(const Arguments& arguments, const Cluster& cluster) {
  const std::vector<int> leaving = nodes_named(arguments, "leave", cluster);
  const std::vector<int> lost = nodes_named(arguments, "lost", cluster);
  for (const int node : lost) {
    if (std::ranges::binary_search(leaving, node))
      throw InputError("node {} is in both --leave and --lost; keep it in one", node);
  }
  // By default, free spares replace the lost nodes, as in a run.
  const int spares = std::min(cluster.spares, static_cast<int>(lost.size()));
  const scenario::Value added = arguments.typed("add").otherwise(std::to_string(spares));
  return reconfig::change_in(
      cluster, leaving, lost,
      static_cast<int>(added.integer(0, scenario::most_gpus / cluster.gpus_per_node - cluster.nodes)));
}

/// Returns the starting layout with the edits of `--to`, validated for a cluster of the nodes that remain.
std::optional<Layout> target_of(const Arguments& arguments, const scenario::Scenario& scenario,
                                const reconfig::NodeChange& change, reconfig::ChangePlanner& changes) {
  const int nodes = static_cast<int>(change.remaining().size());
  if (!arguments.has("to") || nodes == 0) return std::nullopt;
  // The scenario is read again with the edits. Keys that describe the old nodes or the old layout are cleared
  // first, since they could be invalid for the new ones.
  std::vector<scenario::Override> edits;
  for (const char* cleared :
       {"events=null", "failures=null", "training.step_time=null", "layout.placement=null"})
    edits.push_back({cleared, "--to"});
  edits.push_back({fmt::format("cluster.nodes={}", nodes), "--to"});
  // If the scenario states no layout, the edits apply to the one that the planner starts the job on.
  if (!scenario.job.layout) {
    const planner::Ranking start = changes.layout_on(change.nodes);
    if (start.leaders.empty()) return std::nullopt;
    edits.push_back(
        {"layout=" + output::layout_json(scenario.job.workload, start.leaders.front().layout).dump(),
         "--to"});
  }
  for (const std::string& edit : arguments.values("to")) {
    if (edit.find('=') == std::string::npos)
      throw InputError("--to " + edit + ": expected KEY=VALUE, such as dp=3");
    if (edit.find("placement") != std::string::npos)
      throw InputError("--to " + edit +
                       ": the move chooses its own places; name nodes with --leave and --add");
    edits.push_back({edit.starts_with("layout.") || edit.starts_with("layout=") ? edit : "layout." + edit,
                     "--to " + edit});
  }
  try {
    return arguments.source().read(edits).job.layout;
  } catch (const InputError& error) {
    // An error that already names one of the edits needs no more context.
    if (std::string_view(error.what()).starts_with("--to")) throw;
    throw InputError("with --to, on the {} that remain: {}", output::counted(nodes, "node"), error.what());
  }
}

/// Returns the changes to plot: from the cluster's own size to each other size and back, as many as fit in
/// one plot. If the cluster's size is not among `sizes`, the largest takes its place.
std::vector<reconfig::NodeChange> changes_to_show(const scenario::Scenario& scenario,
                                                  const std::vector<int>& sizes) {
  const Cluster& cluster = scenario.job.workload.cluster;
  const int home = std::ranges::binary_search(sizes, cluster.nodes) ? cluster.nodes : sizes.back();
  std::vector<int> others = sizes;
  std::erase(others, home);
  std::ranges::stable_sort(others, {}, [&](int nodes) { return std::abs(nodes - home); });
  // Each size gives two changes, and each change takes a heading and one bar for each policy.
  others.resize(
      std::min(others.size(), std::max<std::size_t>(most_bars / 2 / (scenario.policies.size() + 1), 1)));
  std::vector<reconfig::NodeChange> changes;
  for (const int nodes : others)
    changes.insert(changes.end(),
                   {reconfig::resize(cluster, home, nodes), reconfig::resize(cluster, nodes, home)});
  return changes;
}

/// Returns the GPU of each rank of the new layout, as `--mapping` lists them.
std::vector<Place> mapping_of(const Arguments& arguments, const Cluster& cluster,
                              const reconfig::NodeChange& change, const Layout& to) {
  const std::vector<int> remaining = change.remaining();
  std::vector<Place> gpus;
  for (const int gpu :
       listed_numbers(arguments, "mapping", 0, (change.nodes + change.added) * cluster.gpus_per_node - 1)) {
    gpus.push_back({gpu / cluster.gpus_per_node, gpu % cluster.gpus_per_node});
    if (!std::ranges::binary_search(remaining, gpus.back().node))
      arguments.typed("mapping").fail("GPU {} is on node {}, which the job gives up", gpu,
                                      change.number(gpus.back().node));
  }
  if (std::ssize(gpus) != to.gpus())
    arguments.typed("mapping").fail("names {} GPUs, and the new layout ({}) has {} ranks", gpus.size(),
                                    to_text(to), to.gpus());
  return gpus;
}

/// One planner for each of a scenario's policies, and the one that `--policy` chooses.
struct Planners {
  Planners(const planner::JobSpec& job, const scenario::Scenario& scenario, const policy::PolicySpec* named)
      : steps(job, Fidelity::jump), index(named == nullptr ? 0 : named - scenario.policies.data()) {
    all.reserve(scenario.policies.size());
    for (const policy::PolicySpec& policy : scenario.policies) all.emplace_back(steps, policy);
  }
  reconfig::ChangePlanner& chosen() { return all[index]; }

  planner::StepCache steps;
  std::vector<reconfig::ChangePlanner> all;
  std::size_t index;
};

/// Prints one change under the chosen policy. The plot of its phases compares all policies.
void print_change(const Arguments& arguments, const Console& console, const scenario::Scenario& scenario,
                  Planners& planners, const reconfig::NodeChange& change,
                  const std::optional<Layout>& target) {
  const std::optional<std::string> timeline = arguments.timeline_file();
  const std::optional<std::filesystem::path> folder = arguments.results_folder(scenario.name);
  const reconfig::ChangeReport report = reconfig::report_change(planners.chosen(), change, target);
  if (timeline) console.write_trace(*timeline, reconfig::change_trace(report));
  const bool json = arguments.has("json");
  const std::string document = json || folder ? reconfig::change_json(scenario, report) : "";
  console.out << (json ? document : reconfig::change_tables(scenario, report)) << std::flush;
  if (!folder) return;
  const std::optional<reconfig::PricedChange>& priced = report.result.priced;
  std::vector<output::Plot> plots = reconfig::phases_plots(scenario, planners.all, {change}, target);
  plots.push_back(reconfig::transfers_plot(scenario, report, priced ? priced->move : transfer::Move{}));
  arguments.write_results(console, *folder, "reconfig.json", document, plots);
}

void show_change(const Arguments& arguments, const Console& console, const scenario::Scenario& scenario,
                 Planners& planners) {
  reconfig::ChangePlanner& chosen = planners.chosen();
  const Cluster& cluster = scenario.job.workload.cluster;
  reconfig::NodeChange change = change_of(arguments, chosen.cluster_for(cluster.nodes));
  std::optional<Layout> target = target_of(arguments, scenario, change, chosen);
  const bool weights_only = arguments.typed("state").otherwise("all").word({"all", "weights"}) == 1;
  const reconfig::ChangeResult usual =
      weights_only || arguments.has("mapping") ? chosen.plan(change, target) : reconfig::ChangeResult{};
  if (!usual.from || !usual.to || !chosen.fits(*usual.to)) {
    print_change(arguments, console, scenario, planners, change, target);
    return;
  }
  if (arguments.has("mapping")) {
    // If the nodes stay and no other layout is asked for, the mapping is one of the present layout.
    target = !target && change.remaining() == numbers_below(change.nodes) ? usual.from : usual.to;
    change.gpus = mapping_of(arguments, cluster, change, present(target));
  }
  if (!weights_only) {
    print_change(arguments, console, scenario, planners, change, target);
    return;
  }
  // The layouts are those of the real job, and the change is priced for one that has no optimizer state.
  planner::JobSpec job = scenario.job;
  job.layout = usual.from;
  Training& training = job.workload.training;
  training.bytes_per_param.master = training.bytes_per_param.moments = training.optimizer.offloaded = {};
  Planners of_weights(job, scenario, arguments.policy_in(scenario));
  print_change(arguments, console, scenario, of_weights, change, target ? target : usual.to);
}

/// Prints the cost of the change between every two sizes of `--matrix`, under the chosen policy.
void show_matrix(const Arguments& arguments, const Console& console, const scenario::Scenario& scenario,
                 Planners& planners) {
  for (const char* flag : {"to", "leave", "lost", "add", "mapping", "state", "timeline"}) {
    if (arguments.has(flag)) throw InputError("--matrix chooses its own changes; leave --{} out", flag);
  }
  const std::vector<int> sizes =
      numbers_of(arguments, "matrix", 1, scenario::most_gpus / scenario.job.workload.cluster.gpus_per_node);
  if (sizes.size() < 2 || sizes.size() > most_sizes)
    throw InputError("--matrix: expected 2 to {} node counts, such as 4,6,8", most_sizes);
  const std::optional<std::filesystem::path> folder = arguments.results_folder(scenario.name);
  const reconfig::CostMatrix costs = reconfig::report_matrix(planners.chosen(), sizes);
  const std::string document = reconfig::matrix_json(scenario, costs);
  console.out << (arguments.has("json") ? document : reconfig::matrix_tables(scenario, costs)) << std::flush;
  if (!folder) return;
  std::vector<output::Plot> plots =
      reconfig::phases_plots(scenario, planners.all, changes_to_show(scenario, sizes), std::nullopt);
  plots.insert(plots.begin(), reconfig::cost_matrix_plot(scenario, costs));
  arguments.write_results(console, *folder, "matrix.json", document, plots);
}

void reconfig(const Arguments& arguments, const Console& console) {
  const scenario::Scenario scenario = arguments.scenario(console);
  Planners planners(scenario.job, scenario, arguments.policy_in(scenario));
  const auto show = arguments.has("matrix") ? show_matrix : show_change;
  show(arguments, console, scenario, planners);
}

}  // namespace

const Command reconfig_command{
    "reconfig",
    "SCENARIO",
    "Show what one change of nodes or layout costs, or every change of size",
    "elsim reconfig scenarios/failover_64gpu.yaml --policy vanilla --lost 3\n"
    "  elsim reconfig scenarios/failover_64gpu.yaml --policy vanilla --matrix 4,5,6,7,8",
    {repeatable({"to", "KEY=VALUE",
                 "edit the layout, such as dp=3; may be repeated (default: the planner chooses)"}),
     {"leave", "I,J,...", "these nodes leave in good order, and still send"},
     {"lost", "I,J,...", "these nodes fail, with all that they hold"},
     {"add", "N", "so many empty nodes join (default: a spare for each lost node, while they last)"},
     {"mapping", "G0,G1,...", "new rank i runs on today's GPU Gi (default: the fewest bytes move)"},
     {"state", "WHAT", "all, or weights to move nothing else (default: all)"},
     {"timeline", "FILE", "write the phases of the change as a Chrome trace"},
     {"matrix", "A,B,...", "instead, the planned change between every two of these node counts"},
     {"policy", "NAME", "under this policy (default: the first)"}},
    reconfig,
    {"reconfig.json", "matrix.json"}};

}  // namespace elsim::cli
