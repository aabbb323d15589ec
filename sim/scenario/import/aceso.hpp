#pragma once

// The files of Aceso (microsoft/SuperScaler).

#include <filesystem>

#include "sim/model/profiled.hpp"
#include "sim/scenario/import/imports.hpp"

namespace elsim::scenario {

/// Reads every `<name>_mbs<M>_tp<T>_algo0.csv` of the section's folder.
Profile read_aceso_profile(const Value& section);

/// The links that the folder's p2p tables measure, where the cluster states no bandwidth of its own.
Fragment import_aceso_links(const std::filesystem::path& folder, const Node& cluster);

Fragment import_aceso_layout(const std::filesystem::path& file);

}  // namespace elsim::scenario
