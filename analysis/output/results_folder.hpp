#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"

namespace elsim::output {

/// `results/<name>`, with whatever could leave that folder replaced.
std::filesystem::path default_folder(const std::string& name);

/// Makes the folder, and checks that it can be written and that no file of the user's has one of these names,
/// so that no simulation runs in vain.
void prepare_folder(const std::filesystem::path& folder, std::vector<std::string> files);

/// Whether the file is there, and elsim wrote it.
bool is_ours(const std::filesystem::path& folder, const std::string& name);

/// Whole or not at all, and never over a file of the user's.
void write_result(const std::filesystem::path& folder, const std::string& name, const std::string& text);

/// Into plots/ of the folder, each with its script and data, as SVG and in that format. Returns a warning, if
/// there is one.
std::optional<std::string> write_plots(const std::filesystem::path& folder, const std::vector<Plot>& plots,
                                       PlotFormat format = PlotFormat::svg);

/// Removes what an earlier run, sweep or advice left there, so that it cannot pass for the next one's. The
/// journal stays, and so does advised.yaml, which may be the scenario that is being run.
void remove_results(const std::filesystem::path& folder);

}  // namespace elsim::output
