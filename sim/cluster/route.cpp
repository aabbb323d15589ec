#include "sim/cluster/route.hpp"

#include <bit>

namespace elsim::inline cluster {

void Route::merge() {
  LinkNumbers numbers;
  numbers.reserve(links.size());
  std::size_t kept = 0;
  for (const auto& entry : links) {
    const auto number = static_cast<std::size_t>(numbers(entry.first));
    if (number == kept) {
      links[kept++] = entry;
    } else {
      links[number].second.streams += entry.second.streams;
    }
  }
  links.erase(links.begin() + static_cast<std::ptrdiff_t>(kept), links.end());
}

void LinkNumbers::reserve(std::size_t links) {
  if (2 * links <= slots_.size()) return;
  slots_.assign(std::bit_ceil(2 * links), -1);
  for (int number = 0; number < size(); ++number) slots_[slot_of(links_[number])] = number;
}

}  // namespace elsim::inline cluster
