#pragma once

#include <cmath>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "sim/scenario/scenario.hpp"

namespace elsim::output {

/// The members of a JSON object, in the order in which they were added. The library's own map copies every
/// value, with all that it contains, whenever it grows. This one moves them.
template <class Key, class Value, class... Options>
struct Members : nlohmann::ordered_map<Key, Value, Options...> {
  using Base = nlohmann::ordered_map<Key, Value, Options...>;
  using Base::Base;

  template <class Name>
  auto emplace(Name&& name, Value&& value) {
    if (this->size() == this->capacity() && this->find(name) == this->end()) {
      typename Base::Container roomier;
      roomier.reserve(this->size() * 3 / 2 + 4);
      for (auto& [key, member] : *this) roomier.emplace_back(key, std::move(member));
      this->swap(roomier);
    }
    return Base::emplace(std::forward<Name>(name), std::move(value));
  }
  Value& operator[](const Key& key) { return emplace(key, Value()).first->second; }
};

using Json = nlohmann::basic_json<Members>;

/// Moves the members of `more` into the object. The library's `update` would copy all that they contain.
void add_members(Json& object, Json more);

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
