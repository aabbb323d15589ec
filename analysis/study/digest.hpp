#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace elsim::study {

/// Sixteen hexadecimal digits that stand for the text.
std::string digest(std::string_view text);
/// Of what the file holds, or the CSV files in the folder. Empty if there is neither.
std::string digest_of_contents(const std::filesystem::path& path);

}  // namespace elsim::study
