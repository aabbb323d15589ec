// Runs gnuplot.

#include <array>
#include <cerrno>
#include <cstring>
#include <string_view>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/output/plot.hpp"

namespace elsim::output {
namespace {

/// Starts gnuplot in the folder with its stdout on `output`. Returns an errno value, or 0 on success.
int start_gnuplot(pid_t& child, const std::filesystem::path& folder, std::vector<std::string> words,
                  int output) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  // The scripts are in UTF-8, which gnuplot complains about in the C locale.
  std::string locale = "LC_ALL=C.UTF-8";
  std::vector<char*> environment{locale.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LC_ALL=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const int error =
      posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Drawing draw(const std::filesystem::path& folder, const std::string& name, PlotFormat format) {
  const std::string settings = fmt::format("piped = 1; format = '{}'", extension_of(format));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return {"", fmt::format("gnuplot cannot be run: {}", std::strerror(errno))};
  pid_t child = 0;
  const int error =
      start_gnuplot(child, folder, {"gnuplot", "--default-settings", "-e", settings, name + ".gp"}, ends[1]);
  close(ends[1]);
  std::string picture;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;)
    picture.append(buffer.data(), count);
  close(ends[0]);

  if (error == ENOENT) return {"", "gnuplot is not installed"};
  if (error != 0) return {"", fmt::format("gnuplot cannot be run: {}", std::strerror(error))};
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    return {"", fmt::format("gnuplot failed on {}.gp", name)};
  return {picture, std::nullopt};
}

}  // namespace elsim::output
