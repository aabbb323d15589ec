#pragma once

#include <algorithm>

#include "sim/base/units.hpp"

namespace elsim::inline cluster {

/// What software adds to one kind of transfer, whatever the links could do.
struct SoftwareCost {
  Seconds fixed;   // passes before the first byte moves
  Bandwidth rate;  // the top rate; 0 means that only the links limit it

  friend auto operator<=>(const SoftwareCost&, const SoftwareCost&) = default;
};

/// Returns the lower of a link's rate and the software's limit, which is 0 if there is none.
inline Bandwidth limited(Bandwidth rate, Bandwidth limit) {
  return limit > Bandwidth{} ? std::min(rate, limit) : rate;
}

/// The costs of the software that handles a job's training state. The default has none.
struct Software {
  SoftwareCost snapshot;  // between a GPU and its own host; the rate is per GPU
  SoftwareCost save;      // to storage or a disk; the rate is per GPU of the writing node
  SoftwareCost load;      // from storage or a disk; the rate is per GPU of the reading node
  SoftwareCost move;      // from one node's memory to another's; the rate is per receiving node

  friend auto operator<=>(const Software&, const Software&) = default;
};

}  // namespace elsim::inline cluster
