#include "sim/scenario/import/shell/words.hpp"

#include <algorithm>
#include <cstdlib>

#include <boost/algorithm/string.hpp>

#include "sim/scenario/quantities.hpp"

namespace elsim::scenario::shell {
namespace {

// A mark is the number of its doubt between two bytes that UTF-8 does not have.
constexpr char mark_start = '\xFE';
constexpr char mark_end = '\xFF';
constexpr std::size_t most_expanded_bytes = 16'000'000;
constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

std::string joined(const Fields& fields) {
  std::string text;
  for (const Field& field : fields) text += (&field == &fields.front() ? "" : " ") + field.text;
  return text;
}

/// Returns the length of the parameter's name that the text begins with.
std::size_t name_length(std::string_view text) {
  if (text.find_first_of("@*#?$!") == 0) return 1;
  return std::min(text.find_first_not_of(name_characters), text.size());
}

}  // namespace

Fields split(const Fields& fields) {
  Fields all;
  for (const Field& field : fields) {
    Keys parts;
    boost::split(parts, field.text, boost::is_any_of(" \t\n"));
    std::erase(parts, "");
    for (std::string& part : parts) all.push_back({std::move(part), field.origin});
  }
  return all;
}

std::string Words::mark(Doubt doubt) {
  doubts_.push_back(std::move(doubt));
  return fmt::format("{}{}{}", mark_start, doubts_.size() - 1, mark_end);
}

std::optional<Doubt> Words::doubt_about(const std::string& text) const {
  std::optional<Doubt> gravest;
  for (std::size_t at = text.find(mark_start); at != std::string::npos; at = text.find(mark_start, at + 1)) {
    const std::size_t index = std::strtoul(&text[at + 1], nullptr, 10);
    if (index < doubts_.size() && (!gravest || gravest->is_empty)) gravest = doubts_[index];
  }
  return gravest;
}

std::string Words::unmarked(std::string text) {
  bool is_inside = false;
  std::erase_if(text, [&](char c) {
    return std::exchange(is_inside, c == mark_start || (is_inside && c != mark_end)) || c == mark_start;
  });
  return text;
}

std::optional<std::string> Words::known(const std::string& text) const {
  const std::optional<Doubt> doubt = doubt_about(text);
  return doubt && !doubt->is_empty ? std::nullopt : std::optional(unmarked(text));
}

std::optional<Fields> Words::find(const std::string& name, const std::string& origin) {
  if (name == "@" || name == "*") return arguments;
  if (name == "#") return Fields{{std::to_string(arguments.size()), origin}};
  if (name == "?" || name == "$" || name == "!" || name == "0" || name == "RANDOM" || name == "BASH_SOURCE")
    return Fields{{mark({fmt::format("{}: ${} is known only when the script runs", origin, name)}), origin}};
  if (const std::size_t place = std::strtoul(name.c_str(), nullptr, 10); place > 0)
    return place <= arguments.size() ? std::optional(Fields{arguments[place - 1]}) : std::nullopt;
  if (const auto own = variables.find(name); own != variables.end()) return own->second;
  const char* const set = std::getenv(name.c_str());
  if (set == nullptr) return std::nullopt;
  inherited.insert(name);
  return Fields{{set, origin}};
}

Fields Words::variable(const std::string& name, const std::string& origin) {
  std::optional<Fields> value = find(name, origin);
  if (!value && unread_file.empty())
    value = Fields{{mark({fmt::format("{}: ${} is not set", origin, name), true}), origin}};
  if (!value)
    value = Fields{{mark({fmt::format("{}: ${} may be set by the file that is sourced at {}", origin, name,
                                      unread_file)}),
                    origin}};
  for (const Field& field : *value) expanded_bytes_ += field.text.size() + sizeof(Field);
  if (expanded_bytes_ > most_expanded_bytes) cannot_follow(origin, "its variables expand to more than 16 MB");
  return *value;
}

Fields Words::element(const std::string& name, const std::string& index, const std::string& origin) {
  Fields all = variable(name, origin);
  if (index == "@" || index == "*") return all;
  const std::string place = arithmetic(index, origin);
  const std::optional<double> number = parse_number(place);
  if (!number || *number < 0) return {{place, origin}};
  return *number < static_cast<double>(all.size()) ? Fields{all[static_cast<std::size_t>(*number)]}
                                                   : Fields{};
}

Fields Words::parameter(const std::string& inside, const std::string& origin) {
  const std::string name = inside.substr(0, name_length(inside));
  std::string rest = inside.substr(name.size());
  if (rest.empty()) return variable(name, origin);
  if (name == "#" && rest.ends_with("[@]"))
    return {
        {std::to_string(find(rest.substr(0, rest.size() - 3), origin).value_or(Fields()).size()), origin}};
  if (rest.starts_with('[') && rest.ends_with(']'))
    return element(name, rest.substr(1, rest.size() - 2), origin);
  if (rest.starts_with("[@]")) rest.erase(0, 3);
  const std::size_t colon = rest.starts_with(':') ? 1 : 0;
  if (name.empty() || rest.find_first_of("-=?+", colon) != colon)
    return {{mark({fmt::format("{}: elsim does not work out {}", origin, excerpt("${" + inside + "}"))}),
             origin}};
  const std::optional<Fields> value = find(name, origin);
  const bool is_set = value && (colon == 0 || known(joined(*value)) != "");
  const char sign = rest[colon];
  if (sign == '?' || (is_set && sign != '+')) return variable(name, origin);
  if (sign == '+' && !is_set) return {};
  Fields other = expand({rest.substr(colon + 1), origin});
  if (sign == '=') variables[name] = other;
  return other;
}

std::string Words::arithmetic(const std::string& text, const std::string& origin) {
  const auto scalar = [&](const std::string& content) {
    return Value({.kind = Node::Kind::scalar, .text = content, .origin = origin});
  };
  const std::string expanded = expand_text(text, origin, false);
  std::optional<Doubt> doubt = doubt_about(expanded);
  const Lookup lookup = [&](const std::string& name, int /*layer*/) {
    const std::string value = joined(variable(name, origin));
    if (!doubt) doubt = doubt_about(value);
    return scalar(value);
  };
  try {
    const Value source = scalar(expanded);
    const Value result = evaluate(parse_formula(source), lookup, source);
    const std::string& number = result.node().text;
    if (!doubt && (number == "true" || number == "false")) return number == "true" ? "1" : "0";
    if (!doubt) return number;
  } catch (const InputError&) {
    if (!doubt) doubt = {fmt::format("{}: elsim does not work out {}", origin, excerpt(text))};
  }
  return mark({doubt.value_or(Doubt{}).reason});
}

std::string Words::expand_text(std::string_view text, const std::string& origin, bool is_quoted) {
  std::string result;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const bool is_plain = text[at] == '(' || (is_quoted && text[at] == '\'');
    end = is_plain ? at + 1 : std::min(end_of_part(text, at), text.size());
    const std::string part(text.substr(at, end - at));
    if (part == "$" && name_length(text.substr(end)) > 0) {
      end += name_length(text.substr(end));
      result += joined(variable(std::string(text.substr(at + 1, end - at - 1)), origin));
    } else if (part.size() == 1) {
      result += part;
    } else if (part.front() == '\\') {
      result += part.back() == '\n' ? "" : part.substr(1);
    } else if (part.front() == '\'' || part.front() == '"') {
      const std::string inner = part.substr(1, part.size() - 2);
      result += part.front() == '"' ? expand_text(inner, origin, true) : inner;
    } else if (part.starts_with("${")) {
      result += joined(parameter(part.substr(2, part.size() - 3), origin));
    } else if (part.starts_with("$((")) {
      result += arithmetic(part.substr(2, part.size() - 3), origin);
    } else {
      result += mark({fmt::format("{}: elsim does not run {}", origin, excerpt(part))});
    }
  }
  return result;
}

Fields Words::expand(const Token& word) {
  std::string_view text = word.text;
  if (text.size() > 1 && text.front() == '"' && end_of_part(text, 0) == text.size())
    text = text.substr(1, text.size() - 2);
  if (text == "$@") return arguments;
  if (text.starts_with("${") && end_of_part(text, 0) == text.size())
    return parameter(std::string(text.substr(2, text.size() - 3)), word.origin);
  return {{expand_text(word.text, word.origin, false), word.origin}};
}

std::string Words::expand_joined(const Token& word) { return joined(expand(word)); }

}  // namespace elsim::scenario::shell
