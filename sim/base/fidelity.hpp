#pragma once

#include <cstdint>

namespace elsim::inline base {

/// `jump` reuses the results of repeated steps, folds identical pipelines, and shares bandwidth anew only
/// among the flows that an event affects. `exact` simulates every step, every pipeline and every flow.
enum class Fidelity : std::uint8_t { jump, exact };

}  // namespace elsim::inline base
