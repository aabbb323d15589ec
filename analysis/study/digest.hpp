#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace elsim::study {

/// Returns a checksum (CRC-64) of the text as 16 hexadecimal digits.
std::string digest(std::string_view text);
/// Returns the digest of a file's contents, or of the CSV files in a folder. It is empty if the path is
/// neither.
std::string digest_of_contents(const std::filesystem::path& path);

}  // namespace elsim::study
