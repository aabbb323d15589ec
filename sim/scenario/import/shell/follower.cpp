#include "sim/scenario/import/shell/follower.hpp"

#include <algorithm>

#include <boost/algorithm/string.hpp>
#include <fnmatch.h>

namespace elsim::scenario::shell {
namespace {

constexpr int most_steps = 100'000;
constexpr int deepest_run = 500;
constexpr std::size_t most_sourced_bytes = 100'000;

bool is_among(const std::string& word, const Keys& words) { return std::ranges::count(words, word) > 0; }

bool is_name(const std::string& text) {
  return !text.empty() && boost::all(text, boost::is_alnum() || boost::is_any_of("_"));
}

/// Returns the value of a variable that holds either `before` or `after`. The words that the two do not share
/// get the mark.
Fields either_of(const Fields& before, const Fields& after, const std::string& mark) {
  const Fields old_words = split(before);
  Fields all = split(after);
  const auto [old_rest, new_rest] = std::ranges::mismatch(old_words, all, {}, &Field::text, &Field::text);
  const std::ptrdiff_t shared = new_rest - all.begin();
  all.insert(all.end(), old_rest, old_words.end());
  for (Field& field : all | std::views::drop(shared)) field.text += mark;
  return all;
}

}  // namespace

Follower::Follower(std::filesystem::path file, const Variables& variables) : file_(std::move(file)) {
  for (const auto& [name, value] : variables) words.variables[name] = {{value, file_}};
}

Follower::Status Follower::run(const Command& command) {
  using Kind = Command::Kind;
  if (!exit.empty() || returns_) return std::nullopt;
  if (++steps_ > most_steps || ++depth_ > deepest_run)
    cannot_follow(command.origin, "it has too many commands, or calls itself");
  const std::vector<Command>& parts = command.parts;
  const auto opposite = [](Status status) { return status ? Status(!*status) : status; };
  Status status = true;
  if (command.kind == Kind::simple) {
    status = run_simple(command);
  } else if (command.kind == Kind::sequence) {
    for (const Command& part : parts) status = run(part);
  } else if (command.kind == Kind::negation) {
    status = opposite(run(parts[0]));
  } else if (command.kind == Kind::both || command.kind == Kind::either) {
    const bool goes_on_after = command.kind == Kind::both;
    const Status first = run(parts[0]);
    const Status second = run_if(goes_on_after ? first : opposite(first), parts[1], command.origin);
    status = first == goes_on_after ? second : first;
  } else if (command.kind == Kind::branch) {
    const Status holds = run(parts[0]);
    run_if(holds, parts[1], command.origin);
    run_if(opposite(holds), parts[2], command.origin);
  } else if (command.kind == Kind::choice) {
    run_choice(command);
  } else if (command.kind == Kind::function) {
    functions_[command.words[0].text] = parts[0];
  } else if (!command.words.empty() || run(parts[0]) != false) {
    for (const Token& name : command.words)
      words.variables[name.text] = {
          {words.mark({fmt::format("{}: ${} changes in a loop", command.origin, name.text)}),
           command.origin}};
    run_perhaps(parts[1], command.origin);
  }
  --depth_;
  return status;
}

void Follower::run_perhaps(const Command& command, const std::string& origin) {
  const std::string outer =
      std::exchange(doubt_, words.mark({origin + ": elsim cannot tell which way this goes", false, true}));
  run(command);
  doubt_ = outer;
}

Follower::Status Follower::run_if(Status is_reached, const Command& command, const std::string& origin) {
  if (!is_reached) run_perhaps(command, origin);
  return is_reached == true ? run(command) : std::nullopt;
}

void Follower::run_choice(const Command& command) {
  const std::optional<std::string> subject = words.known(words.expand_joined(command.words[0]));
  for (const Command& arm : command.parts) {
    const auto matches = [&](const Token& pattern) {
      return fnmatch(words.expand_joined(pattern).c_str(), subject.value_or("").c_str(), 0) == 0;
    };
    if (!subject) run_perhaps(arm, command.origin);
    if (!subject || std::ranges::none_of(arm.words, matches)) continue;
    run(arm);
    return;
  }
}

bool Follower::assign(const Token& word) {
  const std::size_t equals = word.text.find('=');
  std::string name = word.text.substr(0, equals);
  const bool appends = name.ends_with('+');
  if (appends) name.pop_back();
  if (equals == std::string::npos || !is_name(name)) return false;
  const Fields before = words.variables.contains(name) ? words.variables[name] : Fields();
  Fields after = appends ? before : Fields();
  for (const Token& item : word.items) {
    const Fields fields = words.expand(item);
    std::ranges::copy(item.text.find_first_of("'\"") == std::string::npos ? split(fields) : fields,
                      std::back_inserter(after));
  }
  if (!word.is_array) {
    if (after.empty()) after.push_back({"", word.origin});
    after.back().text += words.expand_joined({word.text.substr(equals + 1), word.origin});
  }
  words.variables[name] = doubt_.empty() ? after : either_of(before, after, doubt_);
  return true;
}

Follower::Status Follower::run_simple(const Command& command) {
  const std::string& first = command.words.front().text;
  if (first.starts_with("((")) {
    const std::string inside = first.substr(2, first.size() - 4);
    const std::size_t equals = inside.find('=');
    const std::string name = boost::trim_copy_if(inside.substr(0, equals), boost::is_any_of(" +-*/"));
    const std::optional<std::string> result = words.known(words.arithmetic(inside, command.origin));
    if (!result && is_name(name))
      assign({fmt::format("{}=$(({}))", name, inside.substr(inside.starts_with(name + '=') ? equals + 1 : 0)),
              command.origin});
    return result ? Status(*result != "0") : std::nullopt;
  }
  const bool declares = is_among(first, {"export", "local", "declare", "readonly", "typeset"});
  const bool is_test = first == "[" || first == "[[" || first == "test";
  Fields fields;
  for (const Token& word : command.words) {
    if (((fields.empty() || declares) && assign(word)) || word.text.empty()) continue;
    const Fields more = is_test ? Fields{{words.expand_joined(word), word.origin}} : words.expand(word);
    fields.insert(fields.end(), more.begin(), more.end());
  }
  return fields.empty() || declares ? true : run_builtin(fields);
}

Follower::Status Follower::run_test(const std::string& name, const Fields& arguments) const {
  std::vector<std::optional<std::string>> operands;
  operands.reserve(arguments.size());
  for (const Field& field : arguments) operands.push_back(words.known(field.text));
  if (name != "test" && !operands.empty()) operands.pop_back();  // the closing bracket
  return test_holds(operands);
}

Follower::Status Follower::run_builtin(const Fields& fields) {
  const std::string& name = fields.front().text;
  const Fields arguments(fields.begin() + 1, fields.end());
  if (is_among(name, {"[", "[[", "test"})) return run_test(name, arguments);
  if (name == "true" || name == "false" || name == "getopts") return name == "true";
  if (name == "exit" && doubt_.empty()) exit = fields.front().origin;
  if (name == "return" && doubt_.empty()) returns_ = true;
  if (name == "shift" && !words.arguments.empty()) words.arguments.erase(words.arguments.begin());
  if ((name == "source" || name == ".") && !arguments.empty()) source(arguments.front());
  for (const Field& field : arguments) {
    if (name == "unset") assign({field.text + '=', field.origin});
    if (name == "read" || name == "let")
      assign({fmt::format("{}=$({} ...)", field.text.substr(0, field.text.find_first_of("+-*/=")), name),
              field.origin});
  }
  if (const auto function = functions_.find(name); function != functions_.end()) {
    const Fields outer = std::exchange(words.arguments, arguments);
    run(Command(function->second));
    words.arguments = outer;
    returns_ = false;
  } else if (!is_among(name, {"echo", "printf", ":"})) {
    commands.push_back(fields);
  }
  return std::nullopt;
}

/// Follows a sourced file if it lies where the script's own folder suggests.
void Follower::source(const Field& name) {
  const std::size_t last_mark = name.text.rfind('\xFF');
  const std::string path =
      last_mark == std::string::npos ? name.text : "./" + name.text.substr(last_mark + 1);
  const std::filesystem::path file = (file_.parent_path() / path).lexically_normal();
  std::error_code ignored;
  if (path.starts_with('/') || !is_regular_file(file, ignored) ||
      file_size(file, ignored) > most_sourced_bytes) {
    if (path.find("activate") == std::string::npos && path.find("conda") == std::string::npos)
      words.unread_file = name.origin;
    return;
  }
  steps_ += most_steps / 100;
  run(parse_script(read_text(file), file));
  returns_ = false;
}

}  // namespace elsim::scenario::shell
