#include "sim/layout/layout.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/layout/shares.hpp"

namespace elsim::inline layout {
namespace {

/// Returns the micro-batch sizes that a stage sees: full micro-batches, and the remainders at the end of a
/// batch.
std::set<int> microbatch_sizes(const Layout& layout, const std::vector<int>& lanes, int stage) {
  const int width = layout.lanes() / layout.replicas(stage);
  const int last = layout.microbatches() - 1;
  std::set<int> sizes;
  for (const int microbatch : {0, std::max(last - 1, 0), last}) {
    for (std::size_t first = 0; first < lanes.size(); first += width) {
      // The lanes' batches descend, so this skips each replica that has the same batches as the one before
      // it.
      if (first > 0 && lanes[first - width] == lanes[first + width - 1]) continue;
      int size = 0;
      for (int i = 0; i < width; ++i)
        size += std::clamp(lanes[first + i] - microbatch * layout.micro_batch, 0, layout.micro_batch);
      if (size > 0) sizes.insert(size);
    }
  }
  return sizes;
}

/// Returns the reason why the stage cannot run in this layout, if there is one.
std::optional<Model::Refusal> object_to_stage(const Workload& workload, const Layout& layout,
                                              const std::vector<int>& lanes, int stage) {
  const int dp = layout.replicas(stage);
  const int ranks = dp * layout.options.cp;
  const int group = layout.options.shard_group;
  if (layout.lanes() % dp != 0)
    return {{"stages", fmt::format("dp {} does not divide the widest stage's dp {}", dp, layout.lanes())}};
  const Stage& own = layout.stage(stage);
  const int expert_tp = grid_of(layout, stage, Part::experts).tp;
  if (std::int64_t{ranks} * own.tp % (std::int64_t{expert_tp} * layout.ep) != 0) {
    return {{"ep", fmt::format(
                       "ep {} x etp {} does not divide the {} GPUs of a stage (tp {} x cp {} x dp {}){}",
                       layout.ep, expert_tp, ranks * own.tp, own.tp, layout.options.cp, dp,
                       layout.options.etp == 0 && own.tp > 1 ? "; etp: 1 leaves the experts unsplit" : "")}};
  }
  if (group > 0 && ranks % group != 0)
    return {{"shard_group", fmt::format("{} does not divide the {} ranks of dp x cp", group, ranks)}};
  for (const int size : microbatch_sizes(layout, lanes, stage)) {
    if (auto refusal = workload.model->refuses(layout.shape(stage, size))) return refusal;
  }
  return std::nullopt;
}

std::optional<Model::Refusal> object_to_dualpipe(const Layout& layout) {
  const auto differs = [&](const Stage& stage) {
    const Stage& first = layout.stage(0);
    return stage.tp != first.tp || stage.dp != first.dp || !stage.operators.empty() ||
           stage.recompute.layers > 0;
  };
  if (layout.stage_count() % 2 != 0)
    return {{"schedule",
             fmt::format("dualpipe needs an even number of stages, and there are {}", layout.stage_count())}};
  if (layout.pipelines.size() > 1 || std::ranges::any_of(layout.stages(), differs))
    return {{"schedule",
             "dualpipe needs equal pipelines, and stages that have the same tp and dp and treat all their "
             "layers alike"}};
  return std::nullopt;
}

/// Formats one figure per stage: "4" if all stages agree, and "8/4/4/2" otherwise.
template <class Figure>
std::string by_stage(const Layout& layout, Figure figure) {
  std::vector<int> values(layout.stages().size());
  for (int stage = 0; stage < std::ssize(values); ++stage) values[stage] = figure(stage);
  if (std::ranges::count(values, values.front()) == std::ssize(values)) values.resize(1);
  return fmt::format("{}", fmt::join(values, "/"));
}

}  // namespace

std::vector<std::pair<BlockRange, int>> Stage::by_tp(BlockRange blocks) const {
  if (operators.empty()) return {{blocks, tp}};
  std::vector<std::pair<BlockRange, int>> ranges;
  for (int block = blocks.first; block < blocks.end; ++block) {
    const int own = operators[block - chunks.front().first].tp;
    if (ranges.empty() || ranges.back().second != own) ranges.push_back({{block, block}, own});
    ++ranges.back().first.end;
  }
  return ranges;
}

int Pipeline::lanes() const { return count * std::ranges::max_element(stages, {}, &Stage::dp)->dp; }

Position Layout::position(int stage) const {
  Position at{.index = stage};
  for (;; ++at.entry) {
    at.length = static_cast<int>(pipelines[at.entry].stages.size());
    if (at.index < at.length) return at;
    at.first += at.length;
    at.index -= at.length;
  }
}

int Layout::stage_count() const {
  return sum_of(pipelines, [](const Pipeline& pipeline) { return static_cast<int>(pipeline.stages.size()); });
}

int Layout::replicas(int stage) const {
  const Position at = position(stage);
  return pipelines[at.entry].count * pipelines[at.entry].stages[at.index].dp;
}

std::vector<int> Layout::sequences_by_lane() const {
  std::vector<int> sequences;
  for (const Pipeline& pipeline : pipelines) {
    const int count = pipeline.lanes();
    if (count == 0) continue;
    sequences.insert(sequences.end(), pipeline.batch % count, pipeline.batch / count + 1);
    sequences.insert(sequences.end(), count - pipeline.batch % count, pipeline.batch / count);
  }
  return sequences;
}

int Layout::gpus() const {
  int total = 0;
  for (const Pipeline& pipeline : pipelines) {
    for (const Stage& stage : pipeline.stages) total += pipeline.count * stage.dp * stage.tp * options.cp;
  }
  return total;
}

int Layout::microbatches() const {
  int most = 0;
  for (const Pipeline& pipeline : pipelines)
    most = std::max(most, divide_up(divide_up(pipeline.batch, pipeline.lanes()), micro_batch));
  return most;
}

Grid Layout::grid() const {
  return {stages().front().tp, position(0).length, lanes(), micro_batch, stages().front().recompute, ep};
}

PassShape Layout::shape(int stage, int sequences) const {
  const Stage& own = this->stage(stage);
  PassShape shape{sequences,
                  own.tp,
                  own.recompute,
                  options.sequence_parallel,
                  options.cp,
                  ep,
                  gpus(),
                  own.operators,
                  own.operators.empty() ? 0 : own.chunks.front().first,
                  options.etp};
  if (own.recompute.layers == 0) return shape;
  for (int left = own.recompute.layers; const BlockRange chunk : own.chunks) {
    const int first = std::max(chunk.first, 1);  // Block 0 is the embedding.
    if (left > 0) shape.recomputed_end = std::min(first + left, chunk.end);
    left -= chunk.end - first;
  }
  return shape;
}

std::vector<BlockRange> Layout::chunks_of(int stage) const {
  std::vector<BlockRange> chunks = this->stage(stage).chunks;
  if (is_bidirectional()) chunks.push_back(this->stage(mirror(stage)).chunks.front());
  return chunks;
}

double layers_of(const Model& model, const Stage& stage) {
  return sum_of(stage.chunks, [&](BlockRange chunk) { return model.layers_in(chunk); });
}

std::vector<int> spread_evenly(int layers, int pieces) {
  std::vector<int> counts(pieces, layers / pieces);
  // Later stages have fewer micro-batches in flight, so leftover layers go to the second-to-last piece first,
  // and then to earlier ones.
  for (int spare = 0; spare < layers % pieces; ++spare) ++counts[pieces - 2 - spare];
  return counts;
}

void assign_chunks(const Model& model, const std::vector<int>& layers, std::vector<Stage>& stages) {
  int first = 0;
  for (std::size_t chunk = 0; chunk < layers.size(); ++chunk) {
    stages[chunk % stages.size()].chunks.push_back(model.layer_blocks(first, first + layers[chunk]));
    first += layers[chunk];
  }
  stages.front().chunks.front().first = 0;
  stages.back().chunks.back().end = model.blocks();
}

Layout rectangle(const Workload& workload, const Grid& grid, const ParallelOptions& options) {
  std::vector<Stage> stages(grid.pp, {{}, grid.tp, 1, grid.recompute});
  // The layers for multi-token prediction run with the head, so the last chunk gets as many fewer.
  const Model& model = *workload.model;
  std::vector<int> layers = spread_evenly(model.layers() + model.layers_in_head(), grid.pp * options.chunks);
  layers.back() -= model.layers_in_head();
  assign_chunks(model, layers.back() >= 0 ? layers : spread_evenly(model.layers(), grid.pp * options.chunks),
                stages);
  return {{{grid.dp, workload.training.global_batch, stages}}, grid.micro_batch, grid.ep, options};
}

bool is_rectangle(const Workload& workload, const Layout& layout) {
  return layout == rectangle(workload, layout.grid(), layout.options);
}

std::optional<Model::Refusal> layout_error(const Workload& workload, const Layout& layout) {
  if (auto refusal = layout.is_bidirectional() ? object_to_dualpipe(layout) : std::nullopt) return refusal;
  if (layout.pipelines.size() > 1) {
    for (const Pipeline& pipeline : layout.pipelines) {
      if (auto refusal = layout_error(workload, layout.with_only(pipeline))) return refusal;
    }
    return std::nullopt;
  }
  const int batch = layout.batch();
  if (const int dp = layout.lanes(); dp > batch)
    return {{"dp", fmt::format("dp {} leaves replicas without work: the batch is {}", dp, batch)}};
  if (layout.ep > 1 && workload.model->experts() == 0) return {{"ep", "the model has no experts"}};
  const std::vector<Stage>& stages = layout.pipelines.front().stages;
  const std::vector<int> lanes = layout.sequences_by_lane();
  for (int stage = 0; stage < std::ssize(stages); ++stage) {
    const auto kind = [&](int i) { return std::tuple(stages[i].tp, stages[i].dp, stages[i].recompute); };
    if (stage > 0 && kind(stage) == kind(stage - 1) && stages[stage].operators.empty()) continue;
    if (auto refusal = object_to_stage(workload, layout, lanes, stage)) return refusal;
  }
  return std::nullopt;
}

std::string to_text(const Layout& layout) {
  if (const std::size_t vacant = layout.vacant.size(); vacant > 0)
    return fmt::format("{} less {} node{}", to_text(layout.whole()), vacant, vacant == 1 ? "" : "s");
  if (layout.pipelines.size() > 1) {
    const auto text = [&](const Pipeline& pipeline) { return to_text(layout.with_only(pipeline)); };
    return fmt::format("{}", fmt::join(layout.pipelines | std::views::transform(text), " + "));
  }
  const int cp = layout.options.cp;
  return fmt::format("tp {}{} x pp {} x dp {}{}{}",
                     by_stage(layout, [&](int stage) { return layout.stage(stage).tp; }),
                     cp > 1 ? fmt::format(" x cp {}", cp) : "", layout.stages().size(),
                     by_stage(layout, [&](int stage) { return layout.replicas(stage); }),
                     layout.ep > 1 ? fmt::format(", ep {}", layout.ep) : "",
                     layout.options.etp > 0 ? fmt::format(", etp {}", layout.options.etp) : "");
}

}  // namespace elsim::inline layout
