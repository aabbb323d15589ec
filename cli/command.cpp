#include "cli/command.hpp"

#include <algorithm>
#include <limits>

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/output/whole_file.hpp"
#include "analysis/study/collect.hpp"
#include "analysis/study/journal.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;
constexpr int most_jobs = 1024;

/// Returns the command's own flags, followed by those that go with what it writes and reads.
std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  if (!command.files.empty())
    flags.insert(flags.end(), {jobs_flag, out_flag, plot_format_flag, no_files_flag});
  if (std::ranges::count(command.files, study::journal_file) > 0) flags.push_back(fresh_flag);
  if (std::string_view(command.operand).find("SCENARIO") != std::string_view::npos) flags.push_back(set_flag);
  flags.push_back({"json", nullptr, "print the result document instead of tables"});
  return flags;
}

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
    const std::vector names =
        study::collect(flags, [](const Flag& flag) { return std::string("--") + flag.name; });
    const std::string name = error.get_option_name();
    throw InputError("unknown option '{}'; {}", name, suggestion(name.substr(0, name.find('=')), names));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

std::size_t most_files(std::string_view operand) {
  if (operand.ends_with("...")) return std::numeric_limits<std::size_t>::max();
  return operand.empty() ? 0 : 1 + std::ranges::count(operand, ' ');
}

}  // namespace

std::optional<Arguments> Arguments::parse(const Command& command, const std::vector<std::string>& words,
                                          const Console& console) {
  const std::vector<Flag> flags = flags_of(command);
  Arguments arguments;
  arguments.command_ = &command;
  arguments.console_ = &console;
  std::vector<std::string>& files = arguments.files_;
  for (const po::option& option : split(words, flags)) {
    const std::string& name = option.string_key;
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (name.empty()) {
      files.push_back(value);
      continue;
    }
    const auto allows_repeats = [&](const Flag& flag) { return flag.repeats && flag.name == name; };
    if (arguments.has(name) && std::ranges::none_of(flags, allows_repeats))
      throw InputError("--{} is given twice; keep one", name);
    arguments.flags_[name].push_back(value);
    arguments.in_order_.emplace_back(name, value);
    if (name == set_flag.name) arguments.overrides_.push_back({value, "--set " + value});
  }
  if (arguments.has("help")) {
    console.out << fmt::format("Usage: elsim {} [options] {}\n\n{}.\n\n", command.name, command.operand,
                               command.summary)
                << describe(flags) << fmt::format("\nExample:\n  {}\n", command.example);
    return std::nullopt;
  }
  if (files.size() > most_files(command.operand)) {
    throw InputError("unexpected argument '{}'; usage: elsim {} [options] {}", files.back(), command.name,
                     command.operand);
  }
  const scenario::Value format = arguments.typed(plot_format_flag.name).otherwise("svg");
  arguments.plot_format_ = static_cast<output::PlotFormat>(
      format.word({output::plot_formats.begin(), output::plot_formats.end()}));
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

study::ScenarioSource Arguments::source(std::size_t index) const {
  if (files_.empty()) throw InputError("{0} takes one scenario file; see 'elsim {0} --help'", command_->name);
  const std::string& file = files_[index];
  const auto given = console_->scenarios.find(file);
  return {given != console_->scenarios.end() ? scenario::parse_yaml(given->second, file)
                                             : scenario::load_yaml(file),
          file, overrides_};
}

const policy::PolicySpec* Arguments::policy_in(const scenario::Scenario& scenario) const {
  const std::optional<std::string> name = value(policy_flag.name);
  if (!name) return nullptr;
  const auto found = std::ranges::find(scenario.policies, *name, &policy::PolicySpec::name);
  if (found != scenario.policies.end()) return &*found;
  throw InputError("--policy: the scenario has no policy '{}'; {}", *name,
                   suggestion(*name, study::collect(scenario.policies, &policy::PolicySpec::name)));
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

void Arguments::write_results(const Console& console, const std::filesystem::path& folder,
                              const std::string& name, const std::string& document,
                              const std::vector<output::Plot>& plots) const {
  output::write_result(folder, name, document);
  console.warn(output::write_plots(folder, plots, plot_format_));
  console.wrote(name, folder);
}

std::optional<std::string> Arguments::timeline_file() const {
  std::optional<std::string> file = value("timeline");
  if (file) output::prepare_file(*file);
  return file;
}

void Console::write_trace(const std::string& file, const std::string& trace) const {
  output::write_file(file, trace);
  err << "Wrote " << file << ", which Perfetto opens\n";
}

}  // namespace elsim::cli
