// Reads the files that launch training jobs. None of them is ever run.

#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sim/scenario/import/translation.hpp"

namespace elsim::scenario {

/// The reason why an option's value is not known.
struct Doubt {
  std::string reason;        // a phrase that begins with the file and line
  bool is_empty = false;     // A shell would take the value as empty.
  bool is_optional = false;  // It is not even known whether the option is given.
};

struct LaunchFile {
  FileFormat format = FileFormat::megatron;
  Node options;  // a flat map
  std::map<std::string, Doubt> doubts;
  Keys notes;
};

/// The end of a message about a script that cannot be followed.
inline constexpr const char* ask_for_log =
    ", or import the job's log instead: Megatron prints all its arguments at start-up.";

/// Variables that a script sees besides those of the environment.
using Variables = std::map<std::string, std::string>;

/// Reads a launch file of any format, which it tells by the content.
LaunchFile load_launch_file(const std::filesystem::path& file, const Variables& variables = {});

/// Translates the options. It throws if one that is read has an unknown value. `gpus` is 0 if the job's size
/// is not known.
Translation translate(const LaunchFile& launch, int gpus = 0);

// The readers of the single formats.

/// Follows a shell script up to the command that starts Megatron.
LaunchFile read_shell_script(const std::filesystem::path& file, const Variables& variables);
/// Reads the arguments that Megatron logs at start-up, if the file is such a log.
std::optional<LaunchFile> read_megatron_log(const std::filesystem::path& file);
/// Reads a flat map of Megatron's options, a MODEL_ARGS file or a Primus experiment. For Primus it applies
/// the trainer's `config`, then its `model`, then its `overrides`. It follows `bases` and `extends`, and
/// fills in
/// `${VAR:default}` from the environment.
LaunchFile read_megatron_yaml(const std::filesystem::path& file);
Node parse_toml(const std::string& text, const std::string& name);

}  // namespace elsim::scenario
