#pragma once

// Importers convert other tools' files into scenario keys. The ordinary scenario reader then validates those
// keys, and the resolved scenario does not depend on the imported files.

#include <filesystem>
#include <string>
#include <vector>

#include "sim/scenario/import/fragment.hpp"

namespace elsim::scenario {

Fragment import_hugging_face(const std::filesystem::path& file, std::vector<std::string>& notes);
Fragment import_megatron(const std::filesystem::path& file, std::vector<std::string>& notes);

/// Replaces `hf_config`, `megatron_config` and `aceso_config` with the keys that those files give; keys that
/// the scenario states itself take precedence. It also makes the paths of a profile and of a trace absolute,
/// and imports a profile's link measurements. Empty values are rejected first, because merging would hide
/// them.
void expand_imports(Node& scenario, const std::filesystem::path& folder, std::vector<std::string>& notes);

}  // namespace elsim::scenario
