#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analysis/output/plot.hpp"

namespace elsim::output {

struct Drawing {
  std::string picture;
  std::optional<std::string> problem;  // why there is no picture
};

/// Runs the script `<name>.gp` in the folder and returns the picture. The picture comes through a pipe,
/// because gnuplot does not notice a full disk.
Drawing draw(const std::filesystem::path& folder, const std::string& name, PlotFormat format);

}  // namespace elsim::output
