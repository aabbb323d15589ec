#include "analysis/study/digest.hpp"

#include <fstream>
#include <set>
#include <sstream>

#include <boost/crc.hpp>
#include <fmt/format.h>

namespace elsim::study {
namespace {

namespace fs = std::filesystem;

std::string digest_of_file(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return "";
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return digest(text.view());
}

}  // namespace

std::string digest(std::string_view text) {
  constexpr std::uint64_t ecma_182 = 0x42F0E1EBA9EA3693;
  boost::crc_optimal<64, ecma_182, ~std::uint64_t{}, ~std::uint64_t{}, true, true> crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:016x}", crc.checksum());
}

std::string digest_of_contents(const std::filesystem::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return digest_of_file(path);
  std::string all;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(path, error), {})) {
    if (file.extension() == ".csv") all += file.filename().string() + digest_of_file(file);
  }
  return digest(all);
}

}  // namespace elsim::study
