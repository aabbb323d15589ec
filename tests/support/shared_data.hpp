#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "support/catch.hpp"

namespace elsim::test {

inline std::set<std::string> skipped_tests;

/// Returns the path of a third-party data file, which is not part of the project. If the file is missing, it
/// returns nothing and the test counts as skipped.
inline std::optional<std::string> shared_data(const std::string& name) {
  const char* const folder = std::getenv("ELSIM_TEST_DATA");
  const std::filesystem::path path =
      std::filesystem::path(folder != nullptr ? folder : ELSIM_SOURCE_DIR "/../shared/data") / name;
  if (std::filesystem::exists(path)) return std::filesystem::absolute(path);
  if (skipped_tests.insert(Catch::getResultCapture().getCurrentTestName()).second)
    WARN("skipped: there is no " << path);
  return std::nullopt;
}

}  // namespace elsim::test
