// Implements `test_holds` (see words.hpp).

#include <algorithm>
#include <span>

#include <fnmatch.h>

#include "sim/scenario/import/shell/words.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario::shell {
namespace {

using Operands = std::span<const std::optional<std::string>>;

std::optional<bool> compares(const std::string& left, const std::string& sign, const std::string& right) {
  if (sign == "=" || sign == "==" || sign == "!=")
    return (fnmatch(right.c_str(), left.c_str(), 0) == 0) == (sign != "!=");
  const std::optional<double> a = parse_number(left);
  const std::optional<double> b = parse_number(right);
  if (!a || !b) return std::nullopt;
  const std::map<std::string, bool> results{{"-eq", *a == *b}, {"-ne", *a != *b}, {"-lt", *a < *b},
                                            {"-le", *a <= *b}, {"-gt", *a > *b},  {"-ge", *a >= *b}};
  return results.contains(sign) ? std::optional(results.at(sign)) : std::nullopt;
}

/// A test of a file has no known result, since the job runs on another machine.
std::optional<bool> single_test_holds(Operands words) {
  const bool is_negated = words.size() > 1 && words.front() == "!";
  Keys known;
  for (const std::optional<std::string>& word : words.subspan(is_negated ? 1 : 0)) {
    if (!word) return std::nullopt;
    known.push_back(*word);
  }
  std::optional<bool> holds;
  if (known.size() == 1) holds = !known[0].empty();
  if (known.size() == 2 && (known[0] == "-z" || known[0] == "-n"))
    holds = known[1].empty() == (known[0] == "-z");
  if (known.size() == 3) holds = compares(known[0], known[1], known[2]);
  return holds ? std::optional(*holds != is_negated) : std::nullopt;
}

/// Joins tests by `or` if `deciding` is true, and by `and` if it is false.
std::optional<bool> joined_tests_hold(Operands words, bool deciding) {
  const auto joins = [&](const std::optional<std::string>& word) {
    return deciding ? word == "||" || word == "-o" : word == "&&" || word == "-a";
  };
  bool is_known = true;
  for (auto first = words.begin();; ++first) {
    const auto last = std::find_if(first, words.end(), joins);
    const std::optional<bool> holds =
        deciding ? joined_tests_hold({first, last}, false) : single_test_holds({first, last});
    if (holds == deciding) return deciding;
    is_known = is_known && holds;
    if (last == words.end()) return is_known ? std::optional(!deciding) : std::nullopt;
    first = last;
  }
}

}  // namespace

std::optional<bool> test_holds(const std::vector<std::optional<std::string>>& words) {
  if (std::ranges::count(words, "(") > 0) return std::nullopt;
  return joined_tests_hold(words, true);
}

}  // namespace elsim::scenario::shell
