// Splits a sweep into shards that run separately, and merges their results. A shard here is a part of a
// sweep's runs, not a part of the training state.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// Parses the value of `--shard`, such as "2/8".
ShardNumber read_shard_number(const std::string& text);

/// Returns the runs of the sweep's shard. They are a contiguous part of the grid, so that the shard simulates
/// few distinct steps. A point's runs may be split between shards, except with a tolerance, which needs them
/// all.
std::vector<study::RunRange> ranges_of_shard(const Sweep& sweep);

study::StudyId study_id_of(const Sweep& sweep);
/// Returns the description of the sweep that is stored in its finished journal, for `merge` to read.
std::string outline_of(const Sweep& sweep);

struct MergedShards {
  Sweep sweep;
  study::Records records;
  std::optional<std::string> warning;
};

/// Joins the shards in these folders. Throws an InputError that names any shard that is missing, duplicated,
/// unfinished or from another sweep.
MergedShards merge_shards(const std::vector<std::filesystem::path>& folders);

}  // namespace elsim::sweep
