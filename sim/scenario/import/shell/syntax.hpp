// The syntax of the shell, as far as launch scripts use it.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace elsim::scenario::shell {

struct Token {
  std::string text;    // as it is written, with its quotes
  std::string origin;  // the file and line
  bool is_operator = false;
  std::vector<Token> items;  // of an array, if the text is `NAME=` or `NAME+=` and parentheses follow
  bool is_array = false;
};

/// Splits a script into words and operators. Comments, redirections and here-documents are left out.
std::vector<Token> tokenize(const std::string& text, const std::string& name);

/// Returns the position after the quoted text, the escape or the expansion that begins at `at`, or after that
/// one character if there is none. It returns npos if the text ends before that does.
std::size_t end_of_part(std::string_view text, std::size_t at, int depth = 0);

struct Command {
  enum class Kind : std::uint8_t {
    simple,    // `words`
    sequence,  // `parts` in order
    both,      // parts[0] && parts[1]
    either,    // parts[0] || parts[1]
    negation,  // ! parts[0]
    branch,    // if parts[0] then parts[1] else parts[2]
    choice,    // case words[0] in parts, each of which has its patterns as `words`
    loop,      // while parts[0] do parts[1]; a `for` loop has its variable as words[0]
    function   // words[0] () parts[0]
  };

  Kind kind = Kind::sequence;
  std::string origin;
  std::vector<Token> words;
  std::vector<Command> parts;
};

/// Throws an InputError that says where the script cannot be followed, and what to do instead.
[[noreturn]] void cannot_follow(const std::string& origin, const std::string& why);

Command parse_script(const std::string& text, const std::string& name);

}  // namespace elsim::scenario::shell
