#include "cli/command.hpp"

#include <algorithm>
#include <limits>

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;
constexpr int most_jobs = 1024;

po::options_description describe(const std::vector<Flag>& flags) {
  po::options_description options("Options", help_width);
  for (const Flag& flag : flags) {
    if (flag.value != nullptr) {
      options.add_options()(flag.name, po::value<std::string>()->value_name(flag.value), flag.help);
    } else {
      options.add_options()(flag.name, flag.help);
    }
  }
  options.add_options()("help,h", "show this help");
  return options;
}

std::vector<po::option> split(const std::vector<std::string>& words, const std::vector<Flag>& flags) {
  try {
    // Reject abbreviated flags, because an abbreviation that works today could break when a flag is added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(words).options(describe(flags)).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    names.reserve(flags.size());
    for (const Flag& flag : flags) names.push_back(std::string("--") + flag.name);
    const std::string name = error.get_option_name();
    throw InputError(
        fmt::format("unknown option '{}'; {}", name, suggestion(name.substr(0, name.find('=')), names)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

bool repeats(const std::vector<Flag>& flags, const std::string& name) {
  return std::ranges::any_of(flags, [&](const Flag& flag) { return flag.repeats && flag.name == name; });
}

std::size_t most_files(std::string_view operand) {
  if (operand.ends_with("...")) return std::numeric_limits<std::size_t>::max();
  return operand.empty() ? 0 : 1;
}

}  // namespace

std::optional<Arguments> Arguments::parse(const Command& command, const std::vector<std::string>& words,
                                          std::ostream& out) {
  std::vector<Flag> flags = command.flags;
  flags.push_back({"json", nullptr, "print the result document instead of tables"});

  Arguments arguments;
  arguments.command_ = &command;
  std::vector<std::string>& files = arguments.files_;
  for (const po::option& option : split(words, flags)) {
    const std::string& name = option.string_key;
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (name.empty()) {
      files.push_back(value);
      continue;
    }
    if (arguments.has(name) && !repeats(flags, name))
      throw InputError(fmt::format("--{} is given twice; keep one", name));
    arguments.flags_[name].push_back(value);
    if (name == set_flag.name) arguments.overrides_.push_back({value, "--set " + value});
  }
  if (arguments.has("help")) {
    out << fmt::format("Usage: elsim {} [options] {}\n\n{}.\n\n", command.name, command.operand,
                       command.summary)
        << describe(flags) << fmt::format("\nExample:\n  {}\n", command.example);
    return std::nullopt;
  }
  if (files.size() > most_files(command.operand)) {
    throw InputError(fmt::format("unexpected argument '{}'; usage: elsim {} [options] {}", files.back(),
                                 command.name, command.operand));
  }
  arguments.plot_format_ =
      static_cast<output::PlotFormat>(arguments.typed(plot_format_flag.name)
                                          .otherwise("svg")
                                          .word({output::plot_formats.begin(), output::plot_formats.end()}));
  if (arguments.has(jobs_flag.name)) arguments.jobs_ = arguments.typed(jobs_flag.name).count(most_jobs);
  for (const Flag& flag : flags) {
    const std::optional<std::string> value = arguments.value(flag.name);
    if (flag.key == nullptr || !value) continue;
    arguments.overrides_.push_back(
        {fmt::format("{}={}", flag.key, *value), fmt::format("--{} {}", flag.name, *value)});
  }
  return arguments;
}

std::optional<std::string> Arguments::value(const std::string& flag) const {
  const auto found = flags_.find(flag);
  return found == flags_.end() ? std::nullopt : std::optional(found->second.back());
}

std::vector<std::string> Arguments::values(const std::string& flag) const {
  return has(flag) ? flags_.at(flag) : std::vector<std::string>();
}

std::optional<std::string> Arguments::file() const {
  return files_.empty() ? std::nullopt : std::optional(files_.front());
}

scenario::Value Arguments::typed(const std::string& flag) const {
  const std::optional<std::string> text = value(flag);
  return scenario::Value({.kind = text ? scenario::Node::Kind::scalar : scenario::Node::Kind::null,
                          .text = text.value_or(""),
                          .origin = "--" + flag});
}

study::ScenarioSource Arguments::source() const {
  if (files_.empty())
    throw InputError(fmt::format("{0} takes one scenario file; see 'elsim {0} --help'", command_->name));
  return {scenario::load_yaml(files_.front()), files_.front(), overrides_};
}

scenario::Scenario Arguments::scenario(const std::vector<scenario::Override>& changes) const {
  return source().read(changes);
}

scenario::Scenario Arguments::scenario(const Console& console) const {
  scenario::Scenario scenario = source().read();
  for (const std::string& note : scenario.notes) console.warn(note);
  return scenario;
}

std::optional<std::filesystem::path> Arguments::results_folder(const std::string& name) const {
  return results_folder_or(output::default_folder(name));
}

std::optional<std::filesystem::path> Arguments::results_folder_or(const std::filesystem::path& usual) const {
  if (has(no_files_flag.name)) return std::nullopt;
  std::filesystem::path folder = value(out_flag.name).value_or(usual);
  output::prepare_folder(folder, command_->files);
  return folder;
}

}  // namespace elsim::cli
