#include "sim/scenario/quantities.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include <boost/algorithm/string.hpp>

namespace elsim::scenario {
namespace {

using Units = std::map<std::string, double, std::less<>>;

struct Term {
  double number = 0;
  std::string unit;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Splits text such as "1h 30m" into numbers and their units. The result is empty if the text does not start
/// with a number.
std::vector<Term> terms_of(std::string_view raw) {
  std::string text;
  for (std::size_t i = raw.starts_with('+') ? 1 : 0; i < raw.size(); ++i) {
    const bool separator =
        raw[i] == '_' && i > 0 && is_digit(raw[i - 1]) && i + 1 < raw.size() && is_digit(raw[i + 1]);
    if (!separator) text += raw[i];
  }
  // Word processors put no-break spaces before units.
  for (const std::string_view space : {"\u00A0", "\u202F", "\u2009"}) boost::replace_all(text, space, " ");
  std::vector<Term> terms;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    Term& term = terms.emplace_back();
    const auto [after, error] = std::from_chars(at, end, term.number);
    if (error != std::errc{} || !std::isfinite(term.number)) return {};
    at = std::find_if(after, end, is_digit);
    term.unit = boost::trim_copy_if(std::string(after, at), boost::is_any_of(" "));
  }
  return terms;
}

std::optional<double> value_of(const Term& term, const Units& units) {
  if (term.unit.empty() && term.number == 0) return 0;
  const auto unit = units.find(term.unit);
  if (unit == units.end() || !std::isfinite(term.number * unit->second)) return std::nullopt;
  return term.number * unit->second;
}

std::optional<double> single(std::string_view text, const Units& units) {
  const std::vector<Term> terms = terms_of(text);
  return terms.size() == 1 ? value_of(terms.front(), units) : std::nullopt;
}

/// Returns every combination of a decimal or binary prefix with one of the endings.
Units prefixed(const Units& endings) {
  const Units prefixes{{"", 1},        {"k", 1e3},     {"K", 1e3},     {"M", 1e6},
                       {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"Ki", 0x1p10},
                       {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}};
  Units units;
  for (const auto& [prefix, factor] : prefixes) {
    for (const auto& [ending, size] : endings) units[prefix + ending] = factor * size;
  }
  return units;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  static const Units units{{"", 1}, {"k", 1e3}, {"K", 1e3}, {"M", 1e6}, {"B", 1e9}, {"G", 1e9}, {"T", 1e12}};
  return single(text, units);
}

std::optional<Seconds> parse_time(std::string_view text) {
  static const Units units{
      {"ns", 1e-9},     {"us", 1e-6},     {"µs", 1e-6},    {"μs", 1e-6},   {"ms", 1e-3},    {"s", 1},
      {"sec", 1},       {"secs", 1},      {"second", 1},   {"seconds", 1}, {"m", 60},       {"min", 60},
      {"mins", 60},     {"minute", 60},   {"minutes", 60}, {"h", 3600},    {"hr", 3600},    {"hrs", 3600},
      {"hour", 3600},   {"hours", 3600},  {"d", 86400},    {"day", 86400}, {"days", 86400}, {"w", 604800},
      {"week", 604800}, {"weeks", 604800}};
  std::vector<Term> terms = terms_of(text);
  if (terms.empty()) return std::nullopt;
  Seconds total;
  for (Term& term : terms) {
    // "M" is not lower-cased, and so is rejected, because it could mean minutes or months.
    if (term.unit != "M") boost::to_lower(term.unit);
    const std::optional<double> value = value_of(term, units);
    if (!value || (terms.size() > 1 && (term.unit.empty() || std::signbit(*value)))) return std::nullopt;
    total += Seconds{*value};
  }
  return total;
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  static const Units units = prefixed({{"B", 1}});
  const std::optional<double> value = single(text, units);
  return value ? std::optional(Bytes{*value}) : std::nullopt;
}

std::optional<Bandwidth> parse_bandwidth(std::string_view text) {
  static const Units units =
      prefixed({{"B/s", 1}, {"Bps", 1}, {"bps", 0.125}, {"b/s", 0.125}, {"bit/s", 0.125}});
  const std::optional<double> value = single(text, units);
  return value ? std::optional(Bandwidth{*value}) : std::nullopt;
}

std::optional<double> parse_count_of(std::string_view text, std::initializer_list<std::string_view> words) {
  Units units;
  for (const std::string_view word : words) units.emplace(word, 1);
  const std::optional<double> count = single(text, units);
  return count && *count >= 1 && *count == std::floor(*count) ? count : std::nullopt;
}

std::string ambiguity_in(std::string_view text) {
  const std::vector<Term> terms = terms_of(text);
  if (terms.empty()) return "";
  const std::string& unit = terms.front().unit;
  if (unit == "," && terms.size() > 1)
    return "; a comma could mark decimals or thousands, so write a point, or no separator";
  if (unit == "M" && terms.size() == 1) return "; as a time, M could be minutes or months";
  static const Units sizes = prefixed({{"b", 1}, {"b/s", 1}, {"bps", 1}});
  const auto is_unit = [&](const auto& size) { return boost::iequals(size.first, unit); };
  if (!parse_bytes(text) && !parse_bandwidth(text) && std::ranges::any_of(sizes, is_unit))
    return "; letter case matters, since GB is bytes and Gb is bits";
  return "";
}

}  // namespace elsim::scenario
