#pragma once

// Other tools' files become keys of the scenario, so that one reader checks them and the resolved scenario
// does not depend on them.

#include <filesystem>
#include <string>
#include <vector>

#include "sim/scenario/import/fragment.hpp"

namespace elsim::scenario {

Fragment import_hugging_face(const std::filesystem::path& file, std::vector<std::string>& notes);
Fragment import_megatron(const std::filesystem::path& file, std::vector<std::string>& notes);

/// Replaces `hf_config`, `megatron_config` and `aceso_config` with what they say, beneath the scenario's own
/// keys, and gives a profile's folder and a trace's file in full. Refuses values that were left empty, which
/// would be lost in that.
void expand_imports(Node& scenario, const std::filesystem::path& folder, std::vector<std::string>& notes);

}  // namespace elsim::scenario
