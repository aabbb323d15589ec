#include "sim/scenario/keys.hpp"

#include <algorithm>

namespace elsim::scenario {

Format::Format(Scalar kind) : scalar(kind) {}
Format::Format(std::initializer_list<Key> map) : scalar(none), keys(map) {}

const Key* Format::find(const std::string& name) const {
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

Keys Format::names() const {
  Keys all(keys.size());
  std::ranges::transform(keys, all.begin(), &Key::name);
  return all;
}

Format words(const Keys& all) {
  Format format(Format::word);
  for (const std::string& word : all) format.words.emplace_back(word, "");
  return format;
}

Format list(Format item) {
  item.is_list = true;
  return item;
}

Format either(Format scalar, const Format& map) {
  scalar.keys = map.keys;
  return scalar;
}

}  // namespace elsim::scenario
