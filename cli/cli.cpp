#include "cli/cli.hpp"

#include <array>
#include <exception>
#include <filesystem>

#include <fmt/format.h>
#ifdef __GLIBC__
#include <csignal>

#include <malloc.h>
#endif

#include "cli/commands.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

const std::array commands{&run_command,      &sweep_command,  &merge_command,     &advise_command,
                          &step_command,     &memory_command, &plan_command,      &reconfig_command,
                          &trace_command,    &import_command, &calibrate_command, &backtest_command,
                          &validate_command, &list_command};

/// Returns a line that says where an installed elsim keeps its examples and manual, or "" if it is not
/// installed. The path is found relative to the executable, so the installation may be moved.
std::string installed_files() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path data =
      (fs::read_symlink("/proc/self/exe", error).parent_path() / ELSIM_DATA_FROM_BIN).lexically_normal();
  if (!fs::exists(data / "scenarios", error)) return "";
  return fmt::format("scenarios/ and the manual, docs/, are in {}.\n", data.string());
}

std::string usage() {
  std::string text =
      "elsim simulates training jobs whose nodes fail, leave and join.\n\n"
      "Usage: elsim COMMAND [options] [FILE]\n\nCommands:\n";
  for (const Command* command : commands) text += fmt::format("  {:10}{}\n", command->name, command->summary);
  return text + fmt::format(
                    "\nExample:\n  {}\n\n'elsim COMMAND --help' lists a command's options, and 'elsim "
                    "--version' the version.\n{}",
                    run_command.example, installed_files());
}

void dispatch(const std::vector<std::string>& arguments, const Console& console) {
  const std::string& first = arguments.front();
  if (first == "--help" || first == "-h" || first == "help") {
    console.out << usage();
    return;
  }
  if (first == "--version") {
    console.out << "elsim " ELSIM_VERSION " (SimGrid " ELSIM_SIMGRID_VERSION ")\n";
    return;
  }
  std::vector<std::string> names;
  for (const Command* command : commands) {
    names.emplace_back(command->name);
    if (first != command->name) continue;
    const auto parsed = Arguments::parse(*command, {arguments.begin() + 1, arguments.end()}, console);
    if (parsed) command->run(*parsed, console);
    return;
  }
  throw InputError("unknown command '{}'; {}", first, suggestion(first, names));
}

}  // namespace

void prepare_process() {
  // Make a file size limit cause a write error, as a full disk does, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Keep freed memory in the process. Each simulation frees megabytes that the next one needs again, and
  // getting new pages from the kernel is slow.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

int run_cli(const std::vector<std::string>& arguments, const Console& console) {
  std::ostream& err = console.err;
  if (arguments.empty()) {
    err << usage();
    return exit_bad_input;
  }
  try {
    dispatch(arguments, console);
    if (!console.out.flush()) throw std::runtime_error("the output cannot be written");
    return 0;
  } catch (const InputError& error) {
    err << "elsim: " << error.what() << '\n';
    return exit_bad_input;
  } catch (const std::bad_alloc&) {
    err << "elsim: out of memory\n";
    return exit_failure;
  } catch (const std::exception& error) {
    err << "elsim: " << error.what() << '\n';
    return exit_failure;
  }
}

}  // namespace elsim::cli
