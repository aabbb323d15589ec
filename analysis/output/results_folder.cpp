#include "analysis/output/results_folder.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <fstream>
#include <functional>
#include <set>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "analysis/output/posix.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::output {

namespace fs = std::filesystem;

namespace {

/// This file lists the files that elsim wrote into the folder, one on each line. No other file there is
/// touched.
constexpr const char* list_file = "elsim-files.txt";
constexpr std::string_view list_heading = "# elsim wrote these files, and may replace or remove them.";

/// Locks the list of files, since several commands may share a folder. The lock is taken on plots/, because
/// the journal holds the lock on the folder itself.
Descriptor lock_file_list(const fs::path& folder) {
  Descriptor lock(open((folder / "plots").c_str(), O_RDONLY | O_CLOEXEC));
  flock(lock.number(), LOCK_EX);
  return lock;
}

bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(file, ignored));
}

std::set<std::string> listed_in(const fs::path& folder) {
  std::ifstream stream(folder / list_file);
  std::set<std::string> names;
  std::string line;
  if (!std::getline(stream, line) || line != list_heading) return names;
  for (names.insert(list_file); std::getline(stream, line);) names.insert(line);
  return names;
}

/// Adds names to the list. It also drops the names of files that are gone, since the user may reuse such a
/// name.
void add_to_list(const fs::path& folder, const std::vector<std::string>& more) {
  std::set<std::string> names = listed_in(folder);
  std::erase_if(names,
                [&](const std::string& name) { return name == list_file || !is_there(folder / name); });
  names.insert(more.begin(), more.end());
  std::string text = fmt::format("{}\n", list_heading);
  for (const std::string& name : names) text += name + '\n';
  write_file(folder / list_file, text);
}

/// Returns the first of these files that exists and that elsim did not write.
std::optional<fs::path> first_foreign_file(const fs::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (is_there(folder / name) && !listed_in(folder).contains(name)) return folder / name;
  }
  return std::nullopt;
}

void refuse_foreign(const fs::path& folder, const std::vector<std::string>& names) {
  if (const std::optional<fs::path> file = first_foreign_file(folder, names)) {
    throw InputError(
        "{}: is not listed as elsim's own, and the results would replace it; move it, or choose "
        "another folder with --out",
        file->string());
  }
}

void remove_ours(const fs::path& folder, const std::function<bool(const fs::path&)>& is_stale) {
  std::error_code ignored;
  for (const std::string& name : listed_in(folder)) {
    if (is_stale(name)) fs::remove(folder / name, ignored);
  }
}

/// Writes one plot. Returns the reason if a picture could not be drawn.
std::optional<std::string> write_plot(const fs::path& folder, const Plot& plot, PlotFormat format) {
  const auto name = [&](const char* extension) { return fmt::format("plots/{}.{}", plot.name, extension); };
  const Descriptor lock = lock_file_list(folder);
  // Remove the earlier files of this plot, so that an old picture cannot be mistaken for the new one.
  remove_ours(folder, [&](fs::path file) { return file.replace_extension("gp") == name("gp"); });
  const std::vector names{name("gp"), name("tsv"), name("svg"), name(extension_of(format))};
  if (const std::optional<fs::path> file = first_foreign_file(folder, names))
    return file->string() + " is not elsim's own and stays as it is, so a plot is missing";
  add_to_list(folder, names);
  write_file(folder / name("gp"), plot.script);
  write_file(folder / name("tsv"), plot.data);
  std::optional<std::string> warning;
  for (const PlotFormat each : std::set{PlotFormat::svg, format}) {
    const Drawing drawing = draw(folder / "plots", plot.name, each);
    if (drawing.problem) {
      warning = fmt::format("{}, so plots are missing; their data and scripts are in {}", *drawing.problem,
                            (folder / "plots").string());
    } else {
      write_file(folder / name(extension_of(each)), drawing.picture);
    }
  }
  return warning;
}

}  // namespace

fs::path default_folder(std::string name) {
  const auto unsafe = [](unsigned char c) {
    return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.';
  };
  std::ranges::replace_if(name, unsafe, '_');
  if (name.starts_with('.')) name.front() = '_';
  return fs::path("results") / name;
}

void prepare_folder(const fs::path& folder, std::vector<std::string> files) {
  if (folder.empty()) throw InputError("--out: expected the name of a folder");
  files.emplace_back(list_file);
  refuse_foreign(folder, files);
  for (const fs::path& each : {folder, folder / "plots"}) {
    std::error_code error;
    fs::create_directories(each, error);
    if (!error && access(each.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
    if (error) {
      throw InputError(
          "{}: cannot hold the results: {}; choose another folder with --out, or pass --no-files",
          each.string(), error.message());
    }
  }
  const Descriptor lock = lock_file_list(folder);
  // Try a real write, because permissions do not reveal a full disk.
  try {
    add_to_list(folder, {});
  } catch (const std::runtime_error& error) {
    throw InputError("{}; choose another folder with --out, or pass --no-files", error.what());
  }
}

bool is_ours(const fs::path& folder, const std::string& name) {
  return is_there(folder / name) && listed_in(folder).contains(name);
}

void write_result(const fs::path& folder, const std::string& name, const Writer& write) {
  const Descriptor lock = lock_file_list(folder);
  refuse_foreign(folder, {name});
  add_to_list(folder, {name});
  write_file(folder / name, write);
}

void write_result(const fs::path& folder, const std::string& name, const std::string& text) {
  write_result(folder, name, [&](std::ostream& out) { out << text; });
}

std::optional<std::string> write_plots(const fs::path& folder, const std::vector<Plot>& plots,
                                       PlotFormat format) {
  std::optional<std::string> warning;
  for (const Plot& plot : plots) {
    if (std::optional<std::string> own = write_plot(folder, plot, format)) warning = std::move(own);
  }
  return warning;
}

void remove_results(const fs::path& folder) {
  const std::set<fs::path> tables{"summary.json",    "runs.csv",       "events.csv",
                                  "decisions.jsonl", "candidates.csv", "report.html"};
  const std::set<std::string> of_a_run{"progress",    "time",   "reconfigurations", "moves",
                                       "differences", "finish", "recovery_timeline"};
  const Descriptor lock = lock_file_list(folder);
  remove_ours(folder, [&](const fs::path& file) {
    if (file.parent_path() != "plots") return tables.contains(file);
    const std::string plot = file.stem();
    return of_a_run.contains(plot) || plot.starts_with("sweep-") || plot.starts_with("advice-");
  });
  add_to_list(folder, {});
}

}  // namespace elsim::output
