// Builds what `elsim import` prints.

#include <map>
#include <sstream>

#include "analysis/launch/draft.hpp"
#include "analysis/output/json.hpp"

namespace elsim::launch {
namespace {

constexpr std::size_t comment_width = 110;

/// Returns the text as comment lines. A line break in a user's text cannot end the comment.
std::string comment(const std::string& text) {
  std::string lines = "#";
  std::size_t column = 0;
  std::istringstream words(text);
  for (std::string word; words >> word; column += word.size() + 1) {
    if (column > 0 && column + word.size() > comment_width) {
      lines += "\n#  ";
      column = 0;
    }
    lines += ' ' + word;
  }
  return lines + '\n';
}

output::Json json_of(const scenario::Node& node) {
  if (node.is_scalar()) {
    const output::Json literal = output::Json::parse(node.text, nullptr, false);
    return literal.is_number() || literal.is_boolean() ? literal : output::Json(node.text);
  }
  output::Json json = node.is_list() ? output::Json::array() : output::Json();
  for (const scenario::Node& child : node.children)
    (node.is_list() ? json.emplace_back() : json[child.key]) = json_of(child);
  return json;
}

}  // namespace

std::string draft_yaml(const Draft& draft) {
  const std::map<std::string, std::string> comments{
      {"model", fmt::format("The model has {:.4g} billion parameters.",
                            draft.scenario.job.workload.model->params() / 1e9)},
      {"cluster", "A launch file says nothing of your network, storage, spares and prices. Add them here."},
      {"training", "If you know how long a step takes, add it as step_time."},
      {"failures", "These are the rates of Llama 3's run. 'elsim backtest' and 'elsim trace' fit yours."},
      {"recovery",
       "These are the times of stock software. 'tuned' has those of sites that have worked on recovery."},
      {"policies",
       "These policies wait for a failed node, as a job with a fixed layout does. 'elsim advise' tries many "
       "more."}};
  std::string text =
      comment(fmt::format("Imported from {}, a launch file for {}.", draft.file, draft.format));
  for (const std::string& note : draft.notes) text += comment("- " + note);
  for (const scenario::Node& section : draft.document.children) {
    if (comments.contains(section.key)) text += '\n' + comment(comments.at(section.key));
    const std::string line = fmt::format("{}: {}\n", section.key, yaml_line(section));
    text += line.size() <= comment_width
                ? line
                : scenario::yaml_text({.kind = scenario::Node::Kind::map, .children = {section}});
  }
  return text;
}

std::string draft_json(const Draft& draft) {
  return output::json_text({{"version", scenario::format_version},
                            {"format", draft.format},
                            {"params", output::amount(draft.scenario.job.workload.model->params())},
                            {"notes", draft.notes},
                            {"scenario", json_of(draft.document)}});
}

}  // namespace elsim::launch
