#pragma once

#include <optional>
#include <string>

#include "sim/job/catalog.hpp"

namespace elsim {

/// Redundant sends that come faster than the links can carry them, so that training waits.
struct Overload {
  Seconds step;
  std::string send_every;  // a better interval, as a scenario states it
  Seconds better_step;
};

/// Simulates longer intervals. Returns nothing unless one makes the step at least 2% shorter.
std::optional<Overload> find_overload(Catalog& catalog, const Placement& placement,
                                      const Protection& protection);

/// "its sends overload the links: a step takes 12 s, and 8 s with send_every: 16 microbatches"
std::string to_text(const Overload& overload);

}  // namespace elsim
