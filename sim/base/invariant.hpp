#pragma once

#include <optional>
#include <stdexcept>
#include <string>

namespace elsim::inline base {

/// Checks an invariant, in release builds too. `claim` states what must be true. A failure is a fault of
/// elsim or of a policy's code, and never of the user's input.
inline void ensure(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("broken invariant: ") + claim);
}

/// Returns the content of an optional that an invariant says is not empty.
template <class T>
const T& present(const std::optional<T>& optional) {
  if (!optional) throw std::logic_error("broken invariant: an optional value is present");
  return *optional;
}

}  // namespace elsim::inline base
