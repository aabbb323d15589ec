// Implements `read_shell_script` (see launch_file.hpp): finds the command that starts Megatron, and reads its
// options.

#include <algorithm>
#include <sstream>

#include <boost/algorithm/string.hpp>

#include "sim/scenario/import/shell/follower.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

using shell::Field;
using shell::Fields;

/// Returns the options of the `#SBATCH` lines as words.
Fields batch_options(const std::string& text, const std::string& name) {
  Fields options;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (!line.starts_with("#SBATCH ")) continue;
    line = boost::replace_first_copy(line.substr(0, line.find('#', 1)), " -N", " --nodes ");
    options.push_back({line.substr(line.find(' ')), fmt::format("{}:{}", name, number)});
  }
  return shell::split(options);
}

bool starts_megatron(const Fields& words) {
  return std::ranges::any_of(words, [](const Field& word) { return word.text.starts_with("--hidden-size"); });
}

/// Turns words into options. A command may be one long quoted text that another shell splits, so quotes count
/// for nothing here.
class OptionReader {
 public:
  OptionReader(const shell::Words& words, const std::string& file) : words_(words) {
    launch.options = {.kind = Node::Kind::map, .origin = file};
  }

  void read(const Fields& fields) {
    for (const Field& field : fields) {
      const std::string text = boost::trim_copy_if(field.text, boost::is_any_of("'\"\\"));
      if (text.starts_with("--")) {
        const std::size_t equals = text.find('=');
        begin_option(text.substr(0, equals), field.origin);
        if (equals != std::string::npos) add_value(text.substr(equals + 1));
      } else if (!text.empty()) {
        // What follows a program, a pipe or a short option is no value of the option before it.
        const bool is_short = text.starts_with('-') && !parse_number(shell::Words::unmarked(text));
        if (is_short || text.ends_with(".py") || text.find_first_of("|>;&") == 0 || text.starts_with("2>"))
          name_.clear();
        add_value(text);
      }
    }
    name_.clear();
  }

  LaunchFile launch;

 private:
  void begin_option(const std::string& text, const std::string& origin) {
    constexpr std::size_t most_options = 5000;
    if (launch.options.children.size() > most_options)
      shell::cannot_follow(origin, "it has too many options");
    name_ = boost::replace_all_copy(shell::Words::unmarked(text.substr(2)), "-", "_");
    values_ = 0;
    launch.options.set(name_, {.kind = Node::Kind::scalar, .text = "true", .origin = origin});
    launch.doubts.erase(name_);
    if (const std::optional<Doubt> doubt = words_.doubt_about(text); doubt && !doubt->is_empty)
      launch.doubts[name_] = *doubt;
  }

  void add_value(const std::string& marked) {
    const std::string text = shell::Words::unmarked(marked);
    std::optional<Doubt> doubt = words_.doubt_about(marked);
    const bool is_path = values_ == 0 && name_.ends_with("_path");  // as in `--data-path $(cat blend.txt)`
    if (doubt && text.empty() && !is_path && names_options(*doubt)) {
      if (!doubt->is_empty)
        throw InputError("{}, and it may hold further options.\nWrite them out{}", doubt->reason,
                         ask_for_log);
      launch.notes.push_back(doubt->reason + ", so it is taken as empty");
      return;
    }
    Node* const option = launch.options.find(name_);
    const bool is_launcher =
        name_.find("node") != std::string::npos || name_.find("gpus") != std::string::npos;
    if (option == nullptr || (values_ > 0 && (is_launcher || (doubt && doubt->is_empty && text.empty()))))
      return;
    if (text.starts_with('$')) doubt = {fmt::format("{}: {} is left to another shell", option->origin, text)};
    if (doubt) launch.doubts.emplace(name_, *doubt);
    if (is_launcher && (doubt || text.find_first_of("0123456789") == std::string::npos))
      option->kind = Node::Kind::null;
    if (!text.empty()) option->text = values_ == 0 ? text : option->text + ' ' + text;
    ++values_;
  }

  /// Whether the doubt is about a variable with a name such as MODEL_ARGS, or about a file that is pasted in.
  static bool names_options(const Doubt& doubt) {
    const std::string subject =
        boost::to_lower_copy(doubt.reason.substr(std::min(doubt.reason.find('$'), doubt.reason.size())));
    const std::string name = subject.substr(0, subject.find(' '));
    return name == "$(cat" ||
           std::ranges::any_of(Keys{"args", "opts", "options", "flags"},
                               [&](const std::string& end) { return name.ends_with(end); });
  }

  const shell::Words& words_;
  std::string name_;  // of the option that is being read
  int values_ = 0;
};

/// Returns the words of the one command that starts Megatron.
Fields launch_command(const shell::Follower& script, const std::string& file) {
  Fields found;
  const auto options_of = [](const Fields& words) {
    Keys options;
    for (const Field& word : words) {
      if (!options.empty() || word.text.starts_with("--hidden-size"))
        options.push_back(shell::Words::unmarked(word.text));
    }
    return options;
  };
  for (const Fields& command : script.commands) {
    const Fields words = shell::split(command);
    if (!starts_megatron(words)) continue;
    if (!found.empty() && options_of(found) != options_of(words))
      shell::cannot_follow(words.front().origin, "it may also start another job at " + found.front().origin);
    found = words;
  }
  if (found.empty() && !script.exit.empty())
    shell::cannot_follow(script.exit, "it exits here unless it is given arguments or variables");
  if (found.empty() && !script.words.unread_file.empty())
    shell::cannot_follow(script.words.unread_file,
                         "the file that it sources here was not found, and no command has --hidden-size");
  if (found.empty())
    shell::cannot_follow(script.commands.empty() ? file : script.commands.back().front().origin,
                         "no command up to here has Megatron's option --hidden-size");
  return found;
}

}  // namespace

LaunchFile read_shell_script(const std::filesystem::path& file, const Variables& variables) {
  const std::string text = read_text(file);
  shell::Follower script(file, variables);
  OptionReader reader(script.words, file);
  reader.read(batch_options(text, file));
  if (const Node* nodes = reader.launch.options.find("nodes"); nodes != nullptr && nodes->is_scalar()) {
    for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"})
      script.words.variables.emplace(name, Fields{{nodes->text, nodes->origin}});
  }
  script.follow(text);
  reader.read(launch_command(script, file));
  reader.launch.options.set("Complete", {.kind = Node::Kind::scalar, .text = "true"});
  std::set<std::string> inherited = script.words.inherited;
  std::erase_if(inherited, [](const std::string& name) {
    return name.ends_with("PATH") || name == "HOME" || name == "PWD" || name == "USER";
  });
  if (!inherited.empty())
    reader.launch.notes.push_back("these variables come from the environment: " +
                                  boost::join(inherited, ", "));
  return reader.launch;
}

}  // namespace elsim::scenario
