#include "analysis/output/whole_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <unistd.h>

#include "analysis/output/posix.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::output {

namespace fs = std::filesystem;

void prepare_file(const fs::path& file) {
  std::error_code error;
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    throw InputError("{}: cannot be written: {}", file.string(), std::strerror(errno));
  // `write_file` replaces the file by renaming, which must not happen to a device or a folder.
  if (file.empty() || (fs::exists(file, error) && !fs::is_regular_file(file, error))) {
    throw InputError("'{}' is not a plain file; give a name such as step.json", file.string());
  }
}

void write_file(const fs::path& file, const Writer& write) {
  const SignalBlock undisturbed;
  const fs::path partial = fmt::format("{}.{}.partial", file.string(), getpid());
  std::ofstream stream(partial, std::ios::binary);
  const auto failure = [&](const std::string& cause) {
    return std::runtime_error(fmt::format("{}: cannot be written: {}", file.string(), cause));
  };
  std::error_code error;
  try {
    stream.exceptions(std::ios::failbit | std::ios::badbit);  // Later calls would overwrite `errno`.
    write(stream);
    stream.close();
    fs::rename(partial, file, error);
    if (error) throw failure(error.message());
  } catch (...) {
    const int cause = errno;
    fs::remove(partial, error);
    if (!stream) throw failure(std::strerror(cause));
    throw;
  }
}

void write_file(const fs::path& file, const std::string& text) {
  write_file(file, [&](std::ostream& out) { out << text; });
}

}  // namespace elsim::output
