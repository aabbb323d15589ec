#pragma once

#include <filesystem>

#include "sim/scenario/import/shell/words.hpp"

namespace elsim::scenario::shell {

/// Follows a script's assignments and branches, and collects the words of the commands that it would run.
/// Where a condition cannot be known, it takes every branch, and marks what they assign as doubtful.
class Follower {
 public:
  Follower(std::filesystem::path file, const Variables& variables);

  void follow(const std::string& text) { run(parse_script(text, file_)); }

  Words words;
  std::vector<Fields> commands;
  std::string exit;  // where the script ends early, if it does

 private:
  /// Whether a command succeeds, if that can be known.
  using Status = std::optional<bool>;

  Status run(const Command& command);
  /// Runs a command that may or may not be reached, because of the condition at `origin`.
  void run_perhaps(const Command& command, const std::string& origin);
  Status run_if(Status is_reached, const Command& command, const std::string& origin);
  void run_choice(const Command& command);
  Status run_simple(const Command& command);
  Status run_builtin(const Fields& fields);
  Status run_test(const std::string& name, const Fields& arguments) const;
  bool assign(const Token& word);
  void source(const Field& name);

  std::filesystem::path file_;
  std::map<std::string, Command> functions_;
  std::string doubt_;  // the mark for what is assigned in a branch that may not be taken
  bool returns_ = false;
  int depth_ = 0;
  int steps_ = 0;
};

}  // namespace elsim::scenario::shell
