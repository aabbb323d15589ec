// Implements `read_shape` (see sections.hpp), which cuts the model into stages and pipelines.

#include <algorithm>
#include <numeric>
#include <string>

#include <fmt/format.h>

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

void check_size(const Value& section, const Cluster& cluster, double needed, const std::string& what) {
  const int gpus = cluster.nodes * cluster.gpus_per_node;
  if (needed <= gpus) return;
  section.fail("{} needs {:.0f} GPUs, and the cluster has {} ({} x {})", what, needed, gpus, cluster.nodes,
               cluster.gpus_per_node);
}

Layout read_rectangle(const Value& section, const Workload& workload, const ParallelOptions& options) {
  const Cluster& cluster = workload.cluster;
  Grid grid{section["tp"].count(most_gpus), section["pp"].count(most_gpus)};
  const int filling_dp = cluster.nodes * cluster.gpus_per_node / grid.tp / options.cp / grid.pp;
  grid.dp = section["dp"].otherwise(std::max(filling_dp, 1)).count(most_gpus);
  grid.recompute = read_recompute(section["recompute"]);
  const int most = workload.model->layers() + 2;
  if (grid.pp > most / options.chunks) {
    section[options.chunks > 1 ? "chunks" : "pp"].fail(
        "pp {}{} leaves stages empty: {} layers, the embedding and the head fill at most {}", grid.pp,
        options.chunks > 1 ? fmt::format(" x {} chunks", options.chunks) : "", most - 2, most);
  }
  check_size(section, cluster, static_cast<double>(grid.tp) * options.cp * grid.pp * grid.dp,
             fmt::format("tp {}{} x pp {} x dp {}", grid.tp,
                         options.cp > 1 ? fmt::format(" x cp {}", options.cp) : "", grid.pp, grid.dp));
  return rectangle(workload, grid, options);
}

void cut_by_layers(const Value& list, const Model& model, int chunks, Layout& layout) {
  std::vector<Stage>& stages = layout.pipelines.front().stages;
  const std::vector<Value> items = list.items();
  std::vector<int> layers(items.size() * chunks);
  for (std::size_t stage = 0; stage < items.size(); ++stage) {
    const bool at_end = stage == 0 || stage + 1 == items.size();
    const int count = items[stage]["layers"].count(at_end ? chunks - 1 : chunks, most_layers);
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const int turn = stage == 0 ? chunks - 1 - chunk : chunk;  // the chunks at the two ends get fewest
      layers[chunk * items.size() + stage] = count / chunks + (turn < count % chunks ? 1 : 0);
    }
  }
  const int total = std::accumulate(layers.begin(), layers.end(), 0);
  if (total != model.layers())
    list.fail("they have {} layers together, and the model has {}", total, model.layers());
  assign_chunks(model, layers, stages);
}

void cut_by_operators(const Value& list, const Model& model, Layout& layout) {
  if (model.layer_blocks(0, 1).end == 2) list.fail("only a profile can be cut by operators; give layers");
  if (layout.options.chunks > 1) list.fail("stages that are cut by operators cannot have chunks");
  std::vector<Stage>& stages = layout.pipelines.front().stages;
  int first = 0;
  for (std::size_t index = 0; const Value& item : list.items()) {
    Stage& stage = stages[index++];
    const int count = item["operators"].count(model.blocks());
    stage.chunks = {{first, first + count}};
    const auto of_operator = [&](const char* key) {
      std::vector<Value> values = item[key].items();
      if (!values.empty() && std::ssize(values) != count)
        item[key].fail("has {} values, and the stage has {} operators", values.size(), count);
      return values;
    };
    const std::vector<Value> flags = of_operator("recomputed");
    const std::vector<Value> sizes = of_operator("operator_tp");
    const std::vector<Value> algorithms = of_operator("algorithms");
    for (int i = 0; i < count; ++i, ++first) {
      const bool usual = stage.recompute == Recompute::full && model.layers_in({first, first + 1}) > 0;
      const int tp = sizes.empty() ? stage.tp : sizes[i].count(stage.tp);
      if (stage.tp % tp != 0) sizes[i].fail("{} does not divide the stage's tp {}", tp, stage.tp);
      stage.operators.push_back({tp, algorithms.empty() ? 0 : algorithms[i].count(0, 1),
                                 flags.empty() ? usual : flags[i].count(0, 1) == 1});
    }
  }
  if (first != model.blocks())
    list.fail("they have {} operators together, and the model has {}", first, model.blocks());
}

/// Reads one pipeline's stages. A stage takes the keys that it leaves out from `section`.
Layout read_stages(const Value& list, const Value& section, const Workload& workload,
                   const ParallelOptions& options, bool inherits_dp) {
  const std::vector<Value> items = list.items();
  if (items.empty() || std::ssize(items) > workload.model->blocks())
    list.fail("expected a list such as [{layers: 16, tp: 8, dp: 1}, ...]");
  if (section["pp"] && section["pp"].count(most_gpus) != std::ssize(items))
    section["pp"].fail("there are {} stages", items.size());
  const bool by_operators = static_cast<bool>(items.front()["operators"]);
  Pipeline pipeline{0, workload.training.global_batch};
  double gpus = 0;
  for (const Value& item : items) {
    item.allow(by_operators
                   ? Keys{"operators", "tp", "dp", "recompute", "recomputed", "operator_tp", "algorithms"}
                   : Keys{"layers", "tp", "dp", "recompute"});
    const auto inherited = [&](const char* key) {
      return item[key] ? item[key] : item[key].replaced(section[key].node());
    };
    const int tp = inherited("tp").otherwise("1").count(most_gpus);
    const int dp = (inherits_dp ? inherited("dp") : item["dp"]).otherwise("1").count(most_gpus);
    pipeline.stages.push_back({{}, tp, dp, read_recompute(inherited("recompute").otherwise("none"))});
    pipeline.count = std::gcd(pipeline.count, dp);
    gpus += static_cast<double>(tp) * dp * options.cp;
  }
  check_size(list, workload.cluster, gpus, "this");
  for (Stage& stage : pipeline.stages) stage.dp /= pipeline.count;

  Layout layout{.pipelines = {pipeline}, .options = options};
  if (by_operators) {
    cut_by_operators(list, *workload.model, layout);
  } else {
    cut_by_layers(list, *workload.model, options.chunks, layout);
  }
  return layout;
}

Layout read_pipelines(const Value& section, const Workload& workload, const ParallelOptions& options) {
  for (const char* key : {"pp", "dp", "stages"}) {
    if (section[key]) section[key].fail("goes inside each of the pipelines, as its count and its stages");
  }
  const Value list = section["pipelines"];
  Layout layout{.options = options};
  double gpus = 0;
  double batch = 0;
  for (const Value& item : list.items()) {
    const Layout one = read_stages(item["stages"], section, workload, options, false);
    if (!one.stage(0).operators.empty())
      item["stages"].fail("pipelines that differ are cut by layers, not by operators");
    const int count = item["count"].count(most_gpus);
    gpus += static_cast<double>(count) * one.gpus();
    check_size(list, workload.cluster, gpus, "this");
    Pipeline& pipeline = layout.pipelines.emplace_back(one.pipelines.front());
    pipeline.count *= count;
    batch += pipeline.batch = item["batch"].count(workload.training.global_batch);
  }
  if (batch != workload.training.global_batch) {
    list.fail(
        "their batches add up to {:.0f}, and training.global_batch is {}; an entry's batch is for all its "
        "`count` pipelines together",
        batch, workload.training.global_batch);
  }
  return layout;
}

}  // namespace

Layout read_shape(const Value& section, const Workload& workload, const ParallelOptions& options) {
  if (section["pipelines"]) return read_pipelines(section, workload, options);
  if (section["stages"]) return read_stages(section["stages"], section, workload, options, true);
  return read_rectangle(section, workload, options);
}

}  // namespace elsim::scenario
