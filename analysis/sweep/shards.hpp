#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// "2/8"
ShardNumber read_shard_number(const std::string& text);

/// The runs that fall to the sweep's shard: a stretch of the grid, so that it needs few different steps. A
/// point is split between shards by its runs, unless a tolerance has to see them all.
std::vector<study::RunRange> ranges_of_shard(const Sweep& sweep);

study::Purpose purpose_of(const Sweep& sweep);
/// What the journal of a finished sweep or shard keeps of it.
std::string outline_of(const Sweep& sweep);

struct MergedShards {
  Sweep sweep;
  study::Records records;
  std::optional<std::string> warning;
};

/// Throws an InputError that names the shards that are missing, doubled, unfinished or of another sweep.
MergedShards merge_shards(const std::vector<std::filesystem::path>& folders);

}  // namespace elsim::sweep
