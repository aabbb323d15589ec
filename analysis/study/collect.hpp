#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace elsim::study {

/// Returns a vector of the function's result for each item, in order. The function may be a member pointer.
template <class Range, class Function>
auto collect(const Range& items, Function function) {
  std::vector<std::iter_value_t<std::projected<std::ranges::iterator_t<const Range>, Function>>> results;
  results.reserve(std::size(items));
  std::ranges::transform(items, std::back_inserter(results), function);
  return results;
}

}  // namespace elsim::study
