#pragma once

#include <filesystem>
#include <string>

namespace elsim::output {

/// Throws an InputError if the file cannot be written. Call it before simulating, so that no work is wasted.
void prepare_file(const std::filesystem::path& file);

/// Writes the file atomically: it is either replaced in full or left as it was.
void write_file(const std::filesystem::path& file, const std::string& text);

}  // namespace elsim::output
