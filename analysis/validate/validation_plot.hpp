#pragma once

#include <string>

#include "analysis/output/plot.hpp"
#include "analysis/validate/validation.hpp"

namespace elsim::validate {

/// Plots predicted against measured values, with a series for each source. The section must have predictions.
output::Plot validation_plot(const std::string& name, const ValidationSection& section);

}  // namespace elsim::validate
