// Implements `places_from_names` (see outages.hpp), which finds the nodes' numbers in their names.

#include <algorithm>
#include <charconv>
#include <string_view>

#include "sim/scenario/trace/outages.hpp"

namespace elsim::scenario {
namespace {

/// Returns the number in each name, if the names are identical except for the digits that begin at `start`.
std::optional<std::vector<int>> numbers_at(const std::vector<std::string>& names, std::size_t start) {
  std::vector<int> numbers;
  std::string_view ending;
  for (const std::string& name : names) {
    if (name.size() <= start || name.compare(0, start, names.front(), 0, start) != 0) return std::nullopt;
    const char* const end = name.data() + name.size();
    const auto [after, error] = std::from_chars(&name[start], end, numbers.emplace_back());
    if (numbers.size() == 1) ending = {after, end};
    if (error != std::errc{} || numbers.back() < 0 || ending != std::string_view(after, end))
      return std::nullopt;
  }
  return numbers;
}

}  // namespace

std::optional<std::vector<int>> places_from_names(const std::vector<std::string>& names, int nodes) {
  constexpr const char* digits = "0123456789";
  const std::string& first = names.front();
  std::optional<std::vector<int>> places;
  for (std::size_t start = first.find_first_of(digits); start != std::string::npos;
       start = first.find_first_of(digits, first.find_first_not_of(digits, start))) {
    if (auto numbers = numbers_at(names, start)) places = std::move(numbers);
  }
  if (!places) return std::nullopt;
  std::vector<int> sorted = *places;
  std::ranges::sort(sorted);
  const int base = sorted.back() == nodes && sorted.front() > 0 ? 1 : 0;
  if (sorted.back() - base >= nodes || std::ranges::adjacent_find(sorted) != sorted.end())
    return std::nullopt;
  for (int& place : *places) place -= base;
  return places;
}

}  // namespace elsim::scenario
