#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace elsim::inline base {

/// Something that the user wrote and can mend. The message says where, and what would be right.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A piece of the user's text in quotes, short and on one line.
std::string excerpt(std::string_view text);

/// "a, b or c"
std::string list_of(const std::vector<std::string>& words);

/// What to say of a word that is not among the known ones: the nearest of them if one is near, else all.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace elsim::inline base
