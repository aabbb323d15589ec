#pragma once

#include <stdexcept>
#include <string>

namespace elsim::inline base {

/// Checks an invariant, in release builds too. `claim` states what must be true. A failure is a fault of
/// elsim or of a policy's code, and never of the user's input.
inline void ensure(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("broken invariant: ") + claim);
}

}  // namespace elsim::inline base
