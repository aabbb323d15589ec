#pragma once

// Operations on lists that the C++20 standard library lacks.

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace elsim::inline base {

/// Returns the list 0, 1, ..., `count` - 1.
inline std::vector<int> numbers_below(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Adds up `term(item)` over the items, in their order. `term` may be a pointer to a member.
template <class Items, class Term>
auto sum_of(const Items& items, Term term) {
  std::decay_t<decltype(std::invoke(term, *items.begin()))> total{};
  for (const auto& item : items) total += std::invoke(term, item);
  return total;
}

/// Calls `visit` with each run of adjacent items that have the same `key(item)`.
template <class Item, class Key, class Visit>
void for_each_run(std::span<Item> items, Key key, Visit visit) {
  for (auto first = items.begin(); first != items.end();) {
    const auto end =
        std::find_if(first, items.end(), [&](const Item& item) { return key(item) != key(*first); });
    visit(std::span(first, end));
    first = end;
  }
}

constexpr int divide_up(int count, int by) { return (count + by - 1) / by; }

}  // namespace elsim::inline base
