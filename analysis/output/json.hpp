#pragma once

#include <cmath>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "sim/scenario/scenario.hpp"

namespace elsim::output {

using Json = nlohmann::ordered_json;

/// A count or a number of bytes: whole where it is, so that readers see an integer.
Json amount(double value);

inline Json whole(Bytes bytes) { return amount(std::round(bytes.value)); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// As the `layout` of a scenario.
Json layout_json(const Workload& workload, const Layout& layout);

std::string json_text(const Json& json);

/// The text of a document: `version`, then the body, then `notes` and the resolved `scenario`.
std::string document_text(const scenario::Scenario& scenario, const Json& body);

}  // namespace elsim::output
