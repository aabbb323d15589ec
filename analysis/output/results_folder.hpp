// Writes into a results folder. The folder keeps a list of the files that elsim wrote, and only those are
// ever replaced or removed.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/output/whole_file.hpp"

namespace elsim::output {

/// Returns `results/<name>`, after replacing any character of the name that could lead out of that folder.
std::filesystem::path default_folder(std::string name);

/// Creates the folder. Throws an InputError if it is not writable, or if a user's file has one of these
/// names. Call it before simulating, so that no work is wasted.
void prepare_folder(const std::filesystem::path& folder, std::vector<std::string> files);

/// Returns whether the file exists and elsim wrote it.
bool is_ours(const std::filesystem::path& folder, const std::string& name);

/// Writes a file atomically. Throws an InputError instead of overwriting a user's file.
void write_result(const std::filesystem::path& folder, const std::string& name, const Writer& write);
void write_result(const std::filesystem::path& folder, const std::string& name, const std::string& text);

/// Writes each plot into the folder's plots/ with its script and data, as SVG and also in `format`. Returns a
/// warning if a plot could not be drawn.
std::optional<std::string> write_plots(const std::filesystem::path& folder, const std::vector<Plot>& plots,
                                       PlotFormat format = PlotFormat::svg);

/// Removes the results of an earlier `run`, `sweep` or `advise`, so that they cannot be mistaken for new
/// ones. It keeps the journal, and also advised.yaml, which may be the scenario that is being run.
void remove_results(const std::filesystem::path& folder);

}  // namespace elsim::output
