#pragma once

#include <filesystem>
#include <string>

namespace elsim::output {

/// Checks that the file can be written, so that no simulation runs in vain.
void prepare_file(const std::filesystem::path& file);

/// Whole or not at all.
void write_file(const std::filesystem::path& file, const std::string& text);

}  // namespace elsim::output
