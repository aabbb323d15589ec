#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

namespace elsim::output {

/// Throws an InputError if the file cannot be written. Call it before simulating, so that no work is wasted.
void prepare_file(const std::filesystem::path& file);

/// Produces the text of a file piece by piece, so that a long one need not be held in memory.
using Writer = std::function<void(std::ostream&)>;

/// Writes the file atomically: it is either replaced in full or left as it was.
void write_file(const std::filesystem::path& file, const Writer& write);
void write_file(const std::filesystem::path& file, const std::string& text);

}  // namespace elsim::output
