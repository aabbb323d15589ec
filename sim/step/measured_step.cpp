#include "sim/step/measured_step.hpp"

#include <cmath>

#include "sim/step/step_simulator.hpp"

namespace elsim::inline step {

ScaledStep scale_to_step_time(Workload workload, const Layout& layout, Seconds target) {
  constexpr int most_tries = 60;
  constexpr double tolerance = 1e-7;
  const auto at = [&](double scale) {
    workload.compute_scale = scale;
    StepSimulator simulator(Placement(workload, layout), {}, Fidelity::jump);
    return ScaledStep{scale, to_seconds(simulator.step().duration), true};
  };
  ScaledStep low = at(0);
  ScaledStep high = at(1);
  // If computation barely affects the step time, a rounding error in the target would change the scale
  // wildly. In that case, a target within rounding of the unscaled time keeps the scale at 1.
  constexpr double rounding = 0.005;
  constexpr double wild = 0.1;
  const double off = std::abs(target / high.time - 1);
  const double shown = 1 - low.time / high.time;
  if (off <= tolerance || (off <= rounding && off > wild * shown)) return high;
  if (low.time >= target) return {0, low.time, false};
  for (int tries = 0; high.time < target && tries < most_tries; ++tries)
    high = at(high.scale * 2 * (target / high.time));

  // The step time is nearly linear in the scale, so interpolation converges quickly. Every third try bisects,
  // which guarantees progress.
  ScaledStep guess = high;
  for (int tries = 0; std::abs(guess.time / target - 1) > tolerance && tries < most_tries; ++tries) {
    const double share = tries % 3 == 2 ? 0.5 : (target - low.time) / (high.time - low.time);
    guess = at(std::lerp(low.scale, high.scale, share));
    (guess.time < target ? low : high) = guess;
  }
  return guess;
}

}  // namespace elsim::inline step
