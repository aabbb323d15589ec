#pragma once

// Importers convert other tools' files into scenario keys. The ordinary scenario reader then validates those
// keys, and the resolved scenario does not depend on the imported files.

#include <filesystem>
#include <string>
#include <vector>

#include "sim/layout/workload.hpp"
#include "sim/model/profiled.hpp"
#include "sim/scenario/import/fragment.hpp"

namespace elsim::scenario {

Fragment import_hugging_face(const std::filesystem::path& file, std::vector<std::string>& notes);

/// Reads the tables of operators and collectives that `model.profile` names, for a model of `model.layers`.
Profile read_aceso_profile(const Value& model, const Workload& workload);
/// Returns the link bandwidths and latencies from the p2p tables in the folder of a profile. It skips links
/// for which the scenario's `cluster` states a bandwidth.
Fragment import_aceso_links(const std::filesystem::path& folder, const Node& cluster);
/// Converts a layout that Aceso wrote as JSON into scenario keys.
Fragment import_aceso_layout(const std::filesystem::path& file);

/// Replaces `hf_config`, `megatron_config` and `aceso_config` with the keys that those files give; keys that
/// the scenario states itself take precedence. It also makes the paths of a profile and of a trace absolute,
/// and imports a profile's link measurements. Empty values are rejected first, because merging would hide
/// them.
void expand_imports(Node& scenario, const std::filesystem::path& folder, std::vector<std::string>& notes);

}  // namespace elsim::scenario
