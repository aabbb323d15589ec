#include "sim/scenario/import/launch_file.hpp"

#include <algorithm>
#include <sstream>

#include <boost/algorithm/string.hpp>

namespace elsim::scenario {
namespace {

/// Tells a script from TOML and YAML by its first line that only one of them could have.
enum class Syntax : std::uint8_t { shell, toml, yaml };

Syntax syntax_of(const std::filesystem::path& file, const std::string& text) {
  const std::string extension = boost::to_lower_copy(file.extension().string());
  if (extension == ".toml") return Syntax::toml;
  if (extension == ".yaml" || extension == ".yml" || extension == ".json") return Syntax::yaml;
  if (text.starts_with("#!") || extension == ".sh") return Syntax::shell;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    boost::trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('[') && !line.starts_with("[ ") && !line.starts_with("[[ ")) return Syntax::toml;
    const bool is_map =
        line.starts_with('{') || line == "---" || line.substr(0, line.find_first_of(" =")).ends_with(':');
    return is_map ? Syntax::yaml : Syntax::shell;
  }
  return Syntax::yaml;
}

/// Returns what OmegaConf gives for `${inside}` in the option `key`: another option, or a sum or product.
std::optional<std::string> interpolated(std::string inside, std::string key, const Node& options) {
  const Choices<char> resolvers{{"multiply:", '*'}, {"sum:", '+'}, {"divide_floor:", '/'}};
  for (const auto& [name, sign] : resolvers) {
    if (!inside.starts_with(name)) continue;
    std::ranges::replace(inside, ',', sign);
    if (inside.find_first_not_of(" 0123456789*+/", name.size()) != std::string::npos) return std::nullopt;
    const Value text(
        {.kind = Node::Kind::scalar, .text = inside.substr(name.size()), .origin = options.origin});
    return evaluate(parse_formula(text), {}, text).node().text;
  }
  const bool is_relative = inside.starts_with('.');
  for (; inside.starts_with('.'); inside.erase(0, 1))
    key.erase(key.rfind('.') == std::string::npos ? 0 : key.rfind('.'));
  if (inside.starts_with("training.")) inside.erase(0, inside.find('.') + 1);
  const Node* const target = options.find(is_relative && !key.empty() ? key + '.' + inside : inside);
  constexpr std::size_t longest = 100;
  if (target == nullptr || target->is_list() || target->text.size() > longest ||
      target->text.find("${") != std::string::npos)
    return std::nullopt;
  return target->text;
}

/// Resolves references such as `${.seq_length}`, the innermost first. Each round follows them one option
/// further.
void resolve_references(LaunchFile& launch) {
  constexpr int rounds = 8;
  for (int round = 0; round < rounds; ++round) {
    for (Node& option : launch.options.children) {
      const std::size_t open = option.text.rfind("${");
      const std::size_t close = option.text.find('}', open);
      if (close == std::string::npos) continue;
      const std::string inside = option.text.substr(open + 2, close - open - 2);
      if (const auto text = interpolated(inside, option.key, launch.options))
        option.text.replace(open, close + 1 - open, *text);
      if (option.text.empty()) option.kind = Node::Kind::null;
    }
  }
  for (const Node& option : launch.options.children) {
    if (option.text.find("${") != std::string::npos)
      launch.doubts[option.key] = {
          fmt::format("{}: {} is not in this file", option.origin, excerpt(option.text))};
  }
}

LaunchFile read_yaml_launch(const std::filesystem::path& file) {
  const Node whole = load_json(file);
  if (!whole.is_map()) fail_at(whole.origin, "expected a launch file: a shell script, or a map of options");
  const Node* const training = whole.find("training");
  LaunchFile launch{
      .options = flatten(training != nullptr && training->find("model") != nullptr ? *training : whole)};
  for (const FileFormat format : {FileFormat::nemo, FileFormat::neox, FileFormat::deepspeed}) {
    const auto has_one_of = [&](const Node& names) {
      return std::ranges::any_of(names.children,
                                 [&](const Node& name) { return launch.options.find(name.text) != nullptr; });
    };
    if (!std::ranges::all_of(format_table(format).find("marks")->children, has_one_of)) continue;
    launch.format = format;
    if (format == FileFormat::nemo) resolve_references(launch);
    return launch;
  }
  return read_megatron_yaml(file);
}

}  // namespace

LaunchFile load_launch_file(const std::filesystem::path& file, const Variables& variables) {
  if (std::optional<LaunchFile> logged = read_megatron_log(file)) return *logged;
  const std::string text = read_text(file);
  const Syntax syntax = syntax_of(file, text);
  if (syntax == Syntax::toml) return {FileFormat::torchtitan, flatten(parse_toml(text, file))};
  return syntax == Syntax::shell ? read_shell_script(file, variables) : read_yaml_launch(file);
}

Translation translate(const LaunchFile& launch, int gpus) {
  Node options = launch.options;
  // In all these formats, a null leaves an option at its default.
  std::erase_if(options.children, [](const Node& option) { return option.kind == Node::Kind::null; });
  if (gpus > 0)
    options.set("Gpus", {.kind = Node::Kind::scalar, .text = std::to_string(gpus), .origin = options.origin});
  Translation translation(launch.format, std::move(options));
  Keys unknown;
  for (const auto& [option, doubt] : launch.doubts) {
    const bool is_bare_flag = doubt.is_empty && !doubt.is_optional && translation.matches("flags", option);
    if (translation.reads(option) && !is_bare_flag && !translation.matches("optional", option))
      unknown.push_back(fmt::format("{}, so {} is not known", doubt.reason, option));
  }
  if (unknown.empty()) return translation;
  throw InputError(
      "{}\nSet any such variable in the environment{}", boost::join(unknown, "\n"),
      launch.format == FileFormat::megatron ? ask_for_log : ", or write its value into a copy of the file.");
}

}  // namespace elsim::scenario
