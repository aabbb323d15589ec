#include "analysis/output/words.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/scenario/sections.hpp"

namespace elsim::output {

std::string nodes_that(const std::vector<int>& nodes, const char* verb, const char* of_one) {
  constexpr std::size_t most_named = 4;
  if (nodes.size() == 1) return fmt::format("node {} {}", nodes.front(), of_one);
  if (nodes.size() > most_named) return fmt::format("{} nodes {}", nodes.size(), verb);
  return fmt::format("nodes {} {}", fmt::join(nodes, ", "), verb);
}

std::string name_of(BlockRange blocks, const Model& model) {
  const int first = static_cast<int>(model.layers_in({0, blocks.first})) + 1;
  const int last = static_cast<int>(std::ceil(model.layers_in({0, blocks.end})));
  if (first > last) return blocks.first == 0 ? "the embedding" : "the head";
  return first == last ? fmt::format("layer {}", first) : fmt::format("layers {} to {}", first, last);
}

std::string counted(double count, const std::string& noun) {
  return fmt::format("{:.10g} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_text(const std::vector<std::string>& names) {
  if (names.size() == 1) return names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string protection_text(const std::optional<std::string>& policy) {
  return policy ? "under " + *policy : "unprotected";
}

std::string count_text(double count) {
  if (count >= 1e12) return fmt::format("{:.4g} trillion", count / 1e12);
  if (count >= 1e9) return fmt::format("{:.4g} billion", count / 1e9);
  return count >= 1e6 ? fmt::format("{:.4g} million", count / 1e6) : fmt::format("{:.0f}", count);
}

std::string describe(const faults::ClusterChanges& changes) {
  std::vector<std::string> clauses;
  const auto add = [&](const std::vector<int>& nodes, const char* verb, const char* of_one) {
    if (!nodes.empty()) clauses.push_back(nodes_that(nodes, verb, of_one));
  };
  if (changes.failed != changes.flapped && changes.failed != changes.noticed)
    add(changes.failed, "fail", "fails");
  if (changes.joined != changes.failed) add(changes.joined, "return", "returns");
  add(changes.crashed, "crash", "crashes");
  add(changes.hung, "hang", "hangs");
  add(changes.flapped, "lose their links", "loses its link");
  add(changes.corrupted, "begin to corrupt", "begins to corrupt");
  add(changes.noticed, "are found corrupt", "is found corrupt");
  add(changes.warned, "get notice", "gets notice");
  add(changes.slowed, "change speed", "changes speed");
  if (changes.maintenance) clauses.push_back("maintenance for " + to_text(to_seconds(*changes.maintenance)));
  if (changes.resize) clauses.push_back("resize to " + counted(*changes.resize, "node"));
  return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string describe(const Layout& layout) {
  const Recompute recompute = layout.grid().recompute;
  const ParallelOptions& options = layout.options;
  std::string text =
      fmt::format("{}, ZeRO {}, micro-batch {}, {}", to_text(layout), options.zero, layout.micro_batch,
                  scenario::word_for(scenario::schedule_words, options.schedule));
  if (options.chunks > 1) text += fmt::format(" in {} chunks", options.chunks);
  if (recompute == Recompute::none) return text;
  return text + ", " + scenario::to_text(recompute) + " recomputation";
}

std::string describe(const job::Reconfiguration::Result& result, const Model& model) {
  std::string text = describe(result.to);
  if (result.microbatch > 0) text += fmt::format("; the step goes on from micro-batch {}", result.microbatch);
  if (result.resets_optimizer) text += "; lost optimizer state starts from zero";
  if (result.lost)
    text += fmt::format("; live memory lacks the newest {} within {}",
                        result.weights_survive ? "optimizer state" : "state", name_of(*result.lost, model));
  return text;
}

std::string describe(const Workload& workload) {
  const Cluster& cluster = workload.cluster;

  return fmt::format("{} parameters on {} of {}{}", count_text(workload.model->params()),
                     counted(cluster.nodes, "node"), counted(cluster.gpus_per_node, "GPU"),
                     cluster.spares > 0 ? " and " + counted(cluster.spares, "spare") : "");
}

}  // namespace elsim::output
