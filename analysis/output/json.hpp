#pragma once

#include <cmath>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "sim/scenario/scenario.hpp"

namespace elsim::output {

using Json = nlohmann::ordered_json;

/// Returns the value as a JSON integer if it is a whole number, and as a floating-point number otherwise.
Json amount(double value);

inline Json whole(Bytes bytes) { return amount(std::round(bytes.value)); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// Returns the layout in the form of a scenario's `layout` section.
Json layout_json(const Workload& workload, const Layout& layout);

std::string json_text(const Json& json);

/// Returns the text of a result document: `version`, then the body, then `notes` and the resolved `scenario`.
std::string document_text(const scenario::Scenario& scenario, const Json& body);

}  // namespace elsim::output
