#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "sim/model/kernels.hpp"
#include "sim/scenario/presets.hpp"

namespace elsim::scenario {

/// One of the factors by which a site's times differ from those of the fitted model.
struct SiteFactor {
  const char* name;
  double spread;  // the standard deviation of its logarithm that is expected between sites
  const char* meaning;
};
/// The order is that of the keys under `calibration`.
const std::vector<SiteFactor>& site_factors();

/// Picks the fitted constants for a scenario's GPU generation and framework.
struct Calibration {
  const Constants& constants;
  Constants site;  // the factors under `calibration`, by name
  std::string generation;
  std::string framework;

  /// Returns the generation's or the framework's own constant, or else that of the nearest that has one.
  double operator[](const std::string& name) const;
  /// Returns one of the site's factors, which is 1 unless the scenario gives it.
  double factor(const std::string& name) const { return site.contains(name) ? site.at(name) : 1; }
  /// Returns the share of the bandwidth that `network` or `nvlink` traffic reaches.
  double link_efficiency(const std::string& links) const {
    return std::clamp((*this)[links] / factor(links), 0.001, 1.0);
  }
  Efficiency efficiency(const Training& training) const;
  /// Returns a note for each part of the scenario whose constants were fitted on other hardware or precision.
  std::vector<std::string> notes(const Training& training) const;
};

/// The start of the note that says which calibration a result used.
inline constexpr const char* calibration_note = "the times use the calibration";

Key calibration_key();
/// Reads the site's factors, and adds a note that says which calibration is used.
Constants read_calibration(const Value& section, std::vector<std::string>& notes);

}  // namespace elsim::scenario
