// Implements `note_framework_rules` (see sections.hpp). The rules are those of Megatron-LM's arguments.py,
// transformer_config.py and schedules.py, and of DeepSpeed's pipe/engine.py.

#include <fmt/format.h>

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

struct Setup {
  const Model& model;
  const Training& training;
  const Layout& layout;
  Grid grid = layout.grid();
  const ParallelOptions& options = layout.options;
};

struct Rule {
  Keys frameworks;
  bool (*is_broken)(const Setup&);
  const char* refuses;
};

const Keys megatrons{"megatron-core", "megatron-lm", "megatron-deepspeed"};

const std::vector<Rule> rules{
    {{"megatron-deepspeed"},
     [](const Setup& s) { return s.grid.pp > 1 && s.options.zero >= 2; },
     "ZeRO 2 and 3 with a pipeline"},
    {{"megatron-core", "megatron-lm"},
     [](const Setup& s) { return s.options.chunks > 1 && s.layout.microbatches() < s.grid.pp; },
     "an interleaved schedule with fewer micro-batches than stages"},
    {{"megatron-lm", "megatron-deepspeed"},
     [](const Setup& s) {
       return s.options.chunks > 1 && s.layout.microbatches() % s.grid.pp != 0 &&
              s.layout.microbatches() > s.grid.pp;
     },
     "an interleaved schedule whose micro-batches are no multiple of the stages"},
    {megatrons, [](const Setup& s) { return s.options.chunks > 1 && s.grid.pp == 1; },
     "an interleaved schedule without a pipeline"},
    {megatrons,
     [](const Setup& s) {
       return s.training.global_batch % (std::int64_t{s.grid.dp} * s.grid.micro_batch) != 0 &&
              s.layout.pipelines.size() == 1;
     },
     "a global batch that is no multiple of dp x micro_batch"},
    {{"megatron-core"},
     [](const Setup& s) { return s.model.experts() > 0 && s.grid.tp > 1 && !s.options.sequence_parallel; },
     "to train experts under tp without sequence parallelism"},
    {{"megatron-core"},
     [](const Setup& s) { return s.training.seq_len % (2 * s.options.cp) != 0 && s.options.cp > 1; },
     "a sequence length that is no multiple of 2 x cp"},
    {{"megatron-core"},
     [](const Setup& s) {
       return s.training.moe.overlap && s.grid.pp > 1 && s.options.chunks == 1 &&
              !s.layout.is_bidirectional();
     },
     "moe.overlap in a pipeline that is not interleaved"},
    {{"megatron-core"},
     [](const Setup& s) {
       return s.training.moe.overlap &&
              (s.grid.recompute.has(Recompute::whole_layer) || s.grid.recompute.has(Recompute::experts));
     },
     "moe.overlap when whole layers or the experts are recomputed"}};

}  // namespace

void note_framework_rules(const std::string& framework, const Value& root, const planner::JobSpec& spec,
                          std::vector<std::string>& notes) {
  const Workload& workload = spec.workload;
  // A framework's name says nothing about a model whose costs are given.
  const bool is_given =
      root["model"].node().find("per_layer") != nullptr || root["model"].node().find("profile") != nullptr;
  if (!spec.layout || (is_given && !root["training"]["framework"])) return;
  const Setup setup{*workload.model, workload.training, *spec.layout};
  for (const auto& [frameworks, is_broken, refuses] : rules) {
    if (std::ranges::count(frameworks, framework) > 0 && is_broken(setup))
      notes.push_back(fmt::format("{} refuses {}; elsim simulates it all the same", framework, refuses));
  }
  if (workload.training.overlap_tp && root["training"]["overlap"]["tp"] && setup.grid.tp > 1 &&
      !setup.options.sequence_parallel)
    notes.emplace_back("training.overlap.tp has no effect without layout.sequence_parallel");
  if (root["training"]["moe"] && workload.model->experts() == 0)
    notes.emplace_back("training.moe has no effect, since the model has no experts");
}

}  // namespace elsim::scenario
