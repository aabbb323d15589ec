// Builds the JSON documents and runs.csv of `elsim sweep`.

#include "analysis/output/csv_cell.hpp"
#include "analysis/run/run_csv.hpp"
#include "analysis/run/run_json.hpp"
#include "analysis/sweep/sweep_report.hpp"

namespace elsim::sweep {
namespace {

output::Json values_json(const Sweep& sweep, std::size_t point) {
  output::Json json;
  for (const std::string& value : sweep.values_at(point)) {
    const std::string& key = sweep.dimensions[json.size()].key;
    json[key] = value;
  }
  return json;
}

}  // namespace

std::string sweep_json(const Sweep& sweep, const std::vector<study::Comparison>& comparisons) {
  output::Json body{{"verdict", sweep_verdict(sweep, comparisons)}};
  for (const Dimension& dimension : sweep.dimensions) body["sweep"][dimension.key] = dimension.values;
  for (std::size_t point = 0; point < comparisons.size(); ++point) {
    output::Json json{{"values", values_json(sweep, point)}};
    json.update(run::comparison_json(comparisons[point]));
    body["points"].push_back(std::move(json));
  }
  return run::study_document(sweep.about, body);
}

std::string shard_json(const Sweep& sweep) {
  output::Json body{
      {"shard", sweep.shard.index}, {"shards", sweep.shard.count}, {"points", output::Json::array()}};
  for (const study::RunRange& range : sweep.ranges)
    body["points"].push_back({{"values", values_json(sweep, range.point)},
                              {"first_run", range.first},
                              {"runs", range.end - range.first}});
  return run::study_document(sweep.about, body);
}

std::string runs_csv(const Sweep& sweep, const study::Records& records) {
  std::string text;
  for (const Dimension& dimension : sweep.dimensions) text += output::csv_cell(dimension.key) + ',';
  text += run::runs_header();
  for (const study::RunRange& range : sweep.ranges) {
    std::string front;
    for (const std::string& value : sweep.values_at(range.point)) front += output::csv_cell(value) + ',';
    run::add_run_rows(text, front, study::compare(sweep.points[range.point], records, range.end, range.first),
                      range.first);
  }
  return text;
}

}  // namespace elsim::sweep
