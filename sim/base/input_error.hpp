#pragma once

// The exception for invalid user input, and helpers that word its messages.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace elsim::inline base {

/// A mistake in the user's input. The message says where the mistake is and what would be valid.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  template <class First, class... Rest>
  InputError(fmt::format_string<First, Rest...> message, First&& first, Rest&&... rest)
      : runtime_error(fmt::format(message, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// Quotes the user's text for an error message, shortened and on one line.
std::string excerpt(std::string_view text);

/// Joins the words as "a, b or c".
std::string list_of(const std::vector<std::string>& words);

/// Returns a hint for an unknown word: the closest known word if one is close, or else a list of all of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace elsim::inline base
