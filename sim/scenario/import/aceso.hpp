#pragma once

// Importers for the operator profiles, link measurements and layouts of Aceso (microsoft/SuperScaler).

#include <filesystem>

#include "sim/model/profiled.hpp"
#include "sim/scenario/import/imports.hpp"

namespace elsim::scenario {

/// Reads every file `<name>_mbs<M>_tp<T>_algo0.csv` in the folder that the section names.
Profile read_aceso_profile(const Value& section);

/// Returns the link bandwidths and latencies from the folder's p2p tables. It skips links for which the
/// scenario's `cluster` states a bandwidth.
Fragment import_aceso_links(const std::filesystem::path& folder, const Node& cluster);

/// Converts a layout that Aceso wrote as JSON into scenario keys.
Fragment import_aceso_layout(const std::filesystem::path& file);

}  // namespace elsim::scenario
