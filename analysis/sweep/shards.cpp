#include "analysis/sweep/shards.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "analysis/study/collect.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::study {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScenarioInfo, name, job, timed, notes, resolved)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case, name, key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, random, runs, cases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, margin, most_runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRange, point, first, end)
}  // namespace elsim::study

namespace elsim::sweep {

// NOLINTNEXTLINE(misc-const-correctness): the library's macro
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Dimension, key, values, follows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShardNumber, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sweep, about, dimensions, shown, points, tolerance, shard, ranges)

namespace {

constexpr int most_shards = 100'000;

struct FinishedShard {
  std::string folder;
  Sweep sweep;
  study::JournalContents journal;
};

/// Returns what all shards of a sweep must agree on. It omits the scenario's text, since file paths may
/// differ.
std::string grid_of(const Sweep& sweep) {
  return nlohmann::json{sweep.dimensions, sweep.points, sweep.tolerance}.dump();
}

bool is_valid(ShardNumber number) {
  return number.index >= 0 && number.index < number.count && number.count <= most_shards;
}

/// Reads the shard's sweep from its journal. Returns false if that fails, or if any of its runs is missing.
bool read_outline(FinishedShard& shard) {
  try {
    shard.sweep = nlohmann::json::parse(shard.journal.head.outline).get<Sweep>();
    for (const study::RunRange& range : shard.sweep.ranges)
      study::compare(shard.sweep.points.at(range.point), shard.journal.records, range.end, range.first);
    return is_valid(shard.sweep.shard);
  } catch (const std::exception&) {
    return false;
  }
}

FinishedShard read_shard(const std::filesystem::path& folder) {
  FinishedShard shard{folder};
  std::error_code ignored;
  if (!std::filesystem::exists(folder / study::journal_file, ignored))
    throw InputError("{}: has no {}; expected a folder that 'elsim sweep --shard' wrote", shard.folder,
                     study::journal_file);
  shard.journal = study::read_journal(folder);
  const study::JournalHead& head = shard.journal.head;
  if (!head.study_id.work.ends_with("sweep")) throw InputError("{}: holds no shard of a sweep", shard.folder);
  if (!head.finished)
    throw InputError("{}: {} is unfinished; run its command again", shard.folder, head.study_id.work);
  if (!read_outline(shard))
    throw InputError("{}: its journal lacks runs; run its command again", shard.folder);
  return shard;
}

/// Formats sorted numbers with ranges: "1, 4-7".
std::string spans_of(const std::vector<int>& numbers) {
  std::vector<std::string> spans;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (last == first + 1) last = first;
    spans.push_back(last == first ? std::to_string(numbers[first])
                                  : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("{}", fmt::join(spans, ", "));
}

void check_complete(const std::vector<FinishedShard>& shards) {
  const FinishedShard& first = shards.front();
  const int count = first.sweep.shard.count;
  const std::string grid = grid_of(first.sweep);
  std::vector<std::vector<std::string>> folders(count);
  for (const FinishedShard& shard : shards) {
    if (grid_of(shard.sweep) != grid)
      throw InputError("{} and {} are shards of different sweeps: their scenarios, grids or runs differ",
                       first.folder, shard.folder);
    if (shard.sweep.shard.count != count)
      throw InputError("{} is one of {} shards and {} one of {}; merge the shards of one split", first.folder,
                       count, shard.folder, shard.sweep.shard.count);
    folders[shard.sweep.shard.index].push_back(shard.folder);
  }
  std::vector<int> missing;
  std::vector<std::string> faults;
  for (int index = 0; index < count; ++index) {
    if (folders[index].empty()) missing.push_back(index);
    if (folders[index].size() > 1)
      faults.push_back(fmt::format("shard {} is doubled, in {}", index, fmt::join(folders[index], " and ")));
  }
  if (missing.size() == 1) faults.insert(faults.begin(), fmt::format("shard {} is missing", missing.front()));
  if (missing.size() > 1) faults.insert(faults.begin(), "shards " + spans_of(missing) + " are missing");
  if (!faults.empty()) throw InputError("of {} shards, {}", count, fmt::join(faults, "; "));
}

}  // namespace

ShardNumber read_shard_number(const std::string& text) {
  ShardNumber shard{-1, 0};
  const char* const end = text.data() + text.size();
  const char* const slash = std::from_chars(text.data(), end, shard.index).ptr;
  const bool whole = *slash == '/' && std::from_chars(slash + 1, end, shard.count).ptr == end;
  if (!whole || !is_valid(shard))
    throw InputError("--shard {}: expected I/N with I from 0 to N - 1 and N at most {}, such as 0/4", text,
                     most_shards);
  return shard;
}

std::vector<study::RunRange> ranges_of_shard(const Sweep& sweep) {
  const bool whole_points = sweep.tolerance.margin > 0;
  std::int64_t all = 0;
  for (const study::Point& point : sweep.points) all += whole_points ? 1 : point.runs;
  // `first` and `end` count runs, or whole points. The loop makes them relative to each point in turn.
  std::int64_t first = all * sweep.shard.index / sweep.shard.count;
  std::int64_t end = all * (sweep.shard.index + 1) / sweep.shard.count;
  std::vector<study::RunRange> ranges;
  for (std::size_t point = 0; point < sweep.points.size(); ++point) {
    const int runs = sweep.points[point].runs;
    const int units = whole_points ? 1 : runs;
    const auto within = [&](std::int64_t unit) {
      return static_cast<int>(std::clamp<std::int64_t>(unit, 0, units));
    };
    if (within(first) < within(end))
      ranges.push_back({point, within(first), whole_points ? runs : within(end)});
    first -= units;
    end -= units;
  }
  return ranges;
}

study::StudyId study_id_of(const Sweep& sweep) {
  const auto [index, count] = sweep.shard;
  study::StudyId study_id{count == 1 ? "sweep" : fmt::format("shard {}/{} of a sweep", index, count)};
  for (const study::Point& point : sweep.points) {
    for (const study::Case& each : point.cases) study_id.cases.insert(each.key);
  }
  return study_id;
}

std::string outline_of(const Sweep& sweep) {
  return nlohmann::json(sweep).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

MergedShards merge_shards(const std::vector<std::filesystem::path>& folders) {
  std::vector<FinishedShard> shards = study::collect(folders, read_shard);
  check_complete(shards);
  std::ranges::sort(shards, {}, [](const FinishedShard& shard) { return shard.sweep.shard.index; });

  MergedShards merged{shards.front().sweep};
  Sweep& sweep = merged.sweep;
  sweep.shard = {};
  sweep.ranges = ranges_of_shard(sweep);
  for (FinishedShard& shard : shards) {
    for (const study::RunRange& range : shard.sweep.ranges) sweep.ranges[range.point].end = range.end;
    for (auto& [key, record] : shard.journal.records) {
      merged.records[key].start = record.start;
      merged.records[key].runs.merge(record.runs);
    }
    if (shard.journal.head.program != shards.front().journal.head.program)
      merged.warning =
          fmt::format("{} and {} come from different builds of elsim; check that they are of one version",
                      shards.front().folder, shard.folder);
  }
  return merged;
}

}  // namespace elsim::sweep
