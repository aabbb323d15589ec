// The shell's variables, and the expansion of words. Nothing is run, so some values cannot be known. Each
// such part of a text is replaced by a mark that refers to the reason.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/import/launch_file.hpp"
#include "sim/scenario/import/shell/syntax.hpp"

namespace elsim::scenario::shell {

struct Field {
  std::string text;
  std::string origin;  // where the text was written
};
using Fields = std::vector<Field>;

/// Splits the fields at white space.
Fields split(const Fields& fields);

class Words {
 public:
  /// Expands a word. It gives several fields only for a whole array.
  Fields expand(const Token& word);
  std::string expand_joined(const Token& word);
  /// Works out `$((text))`.
  std::string arithmetic(const std::string& text, const std::string& origin);

  /// Returns the mark of a new doubt.
  std::string mark(Doubt doubt);
  /// Returns the gravest doubt about the text.
  std::optional<Doubt> doubt_about(const std::string& text) const;
  /// Returns the text as a shell would see it, unless that cannot be known.
  std::optional<std::string> known(const std::string& text) const;
  static std::string unmarked(std::string text);

  /// Returns a variable of the script or of the environment.
  std::optional<Fields> find(const std::string& name, const std::string& origin);

  std::map<std::string, Fields> variables;
  Fields arguments;                 // of the function that is running
  std::string unread_file;          // where the script sources a file that could not be read
  std::set<std::string> inherited;  // the variables that were taken from the environment

 private:
  std::string expand_text(std::string_view text, const std::string& origin, bool is_quoted);
  Fields variable(const std::string& name, const std::string& origin);
  Fields parameter(const std::string& inside, const std::string& origin);
  Fields element(const std::string& name, const std::string& index, const std::string& origin);

  std::vector<Doubt> doubts_;
  std::size_t expanded_bytes_ = 0;
};

/// Evaluates the words of `[ ... ]` or `[[ ... ]]`. It returns nothing if the result cannot be known.
std::optional<bool> test_holds(const std::vector<std::optional<std::string>>& words);

}  // namespace elsim::scenario::shell
