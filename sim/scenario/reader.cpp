#include "sim/scenario/reader.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "sim/base/input_error.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/step/time.hpp"

namespace elsim::scenario {
namespace {

// Far beyond any real system, and small enough that no product of them overflows.
constexpr Seconds shortest_time{1e-9};
constexpr Seconds longest_time{1e13};
constexpr Bytes most_bytes{1e18};
constexpr Bandwidth slowest{1e3};
constexpr Bandwidth fastest{1e21};

void refuse_blank(const Value& value) {
  if (value || !value.node().blank) return;
  const std::string& key = value.node().key;
  // "{tp:2}" is one key in YAML, and "{repair: 1,5h}" is two.
  if (key.find(':') != std::string::npos) value.fail("unknown key; put a space after the colon");
  if (key.find_first_of("0123456789") == 0)
    value.fail("a comma ends a value; write a number with a decimal point and no separators");
  value.fail("has no value; give one, or for the default leave it out or write null");
}

}  // namespace

std::optional<std::string> Resolved::text_of(const std::string& key) const {
  const auto found =
      std::ranges::find(entries, key, [](const Entry& entry) { return boost::join(entry.path, "."); });
  return found == entries.end() ? std::nullopt : std::optional(found->text);
}

Value::Value(Node document, Resolved& resolved)
    : node_(std::make_shared<Node>(std::move(document))), resolved_(&resolved) {}

Value::Value(Node document) : node_(std::make_shared<Node>(std::move(document))), resolved_(nullptr) {}

void Value::fail(const std::string& why) const {
  throw InputError(fmt::format("{}: {}{}{}", node_->origin, name_, name_.empty() ? "" : ": ", why));
}

void Value::reject(const std::string& expected) const {
  if (!*this) fail("missing; expected " + expected);
  std::string found = excerpt(node_->text);
  if (node_->kind != Node::Kind::scalar) found = node_->is_map() ? "a map" : "a list";
  fail(fmt::format("expected {}, not {}{}", expected, found, ambiguity_in(node_->text)));
}

Value Value::otherwise(const std::string& yaml) const {
  return *this ? *this : replaced(with_origin(parse_yaml(yaml, "default"), node_->origin));
}

Value Value::replaced(Node node) const {
  Value other = *this;
  other.node_ = std::make_shared<Node>(std::move(node));
  return other;
}

Value Value::unrecorded() const {
  Value other = *this;
  other.resolved_ = nullptr;
  return other;
}

Value Value::child(const Node& node, const std::string& name, std::string step) const {
  Value value = *this;
  value.node_ = {node_, &node};
  value.name_ = name_.empty() ? name : name_ + "." + name;
  value.path_.push_back(std::move(step));
  return value;
}

const Value& Value::allow(const Keys& keys) const {
  if (*this && !node_->is_map()) reject("a map with keys such as " + list_of(keys));
  for (const Node& entry : node_->children) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    const Value unknown = child(entry, entry.key, entry.key);
    if (entry.key.find(':') != std::string::npos) refuse_blank(unknown);
    unknown.fail("unknown key; " + suggestion(entry.key, keys));
  }
  return *this;
}

Value Value::operator[](const std::string& key) const {
  if (*this && !node_->is_map()) reject("a map with keys such as " + key);
  if (const Node* found = node_->find(key)) {
    Value value = child(*found, key, key);
    refuse_blank(value);
    return value;
  }
  return child(*node_, key, key).replaced({.origin = node_->origin});
}

std::vector<Value> Value::items() const {
  if (!*this) return {};
  if (node_->kind != Node::Kind::list) return {child(*node_, "0", "#0")};
  std::vector<Value> all;
  for (const Node& item : node_->children) {
    const std::string index = std::to_string(all.size());
    const Node* name = item.find("name");  // as `--set` addresses it
    const bool named = name != nullptr && name->kind == Node::Kind::scalar && !name->text.empty();
    all.push_back(child(item, named ? name->text : index, "#" + index));
  }
  return all;
}

void Value::refuse_blanks() const {
  refuse_blank(*this);
  if (node_->kind == Node::Kind::list) {
    for (const Value& item : items()) item.refuse_blanks();
  } else {
    for (const Node& entry : node_->children) child(entry, entry.key, entry.key).refuse_blanks();
  }
}

void Value::record(std::string text, bool is_literal) const {
  if (resolved_ != nullptr) resolved_->entries.push_back({path_, std::move(text), is_literal});
}

const std::string& Value::scalar(const std::string& expected) const {
  if (node_->kind != Node::Kind::scalar) reject(expected);
  return node_->text;
}

std::string Value::text() const {
  record(scalar("some text"), false);
  return node_->text;
}

bool Value::boolean() const {
  const Keys yes{"true", "yes", "on", "1", "1.0"};
  const Keys no{"false", "no", "off", "0", "0.0"};
  const std::string word = boost::to_lower_copy(scalar("true or false"));
  const bool value = std::ranges::find(yes, word) != yes.end();
  if (!value && std::ranges::find(no, word) == no.end()) reject("true or false");
  record(value ? "true" : "false", true);
  return value;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  const std::string expected =
      least == most ? std::to_string(least) : fmt::format("a whole number from {} to {}", least, most);
  const double value = parse_number(scalar(expected)).value_or(NAN);
  // "1.1B" is whole, though not in binary.
  const bool whole = std::abs(value - std::round(value)) <= 1e-15 * std::abs(value);
  if (!whole || value < static_cast<double>(least) || value > static_cast<double>(most)) reject(expected);
  record(std::to_string(std::llround(value)), true);
  return std::llround(value);
}

double Value::number(double least, double most) const {
  const std::string expected = fmt::format("a number from {:g} to {:g}", least, most);
  const std::optional<double> value = parse_number(scalar(expected));
  if (!value || *value < least || *value > most) reject(expected);
  record(fmt::format("{}", *value + 0.0), true);
  return *value;
}

double Value::share(Zero zero) const {
  const std::string written = text();
  const bool percent = written.ends_with('%');
  const double share =
      parse_number(written.substr(0, written.size() - (percent ? 1 : 0))).value_or(-1) / (percent ? 100 : 1);
  if (share < (zero == Zero::allowed ? 0 : 1e-6) || share >= 1)
    reject("a share below 100%, such as 3.5% or 0.035");
  return share;
}

Seconds Value::time(Zero zero) const {
  const Seconds value = long_time(zero);
  if (value > to_seconds(longest_run)) reject("at most ten years (3653d)");
  return value;
}

Seconds Value::long_time(Zero zero) const {
  const std::string expected =
      fmt::format("a time {}with its unit (us, ms, s, min, h or d), such as 30s or 1.5h",
                  zero == Zero::allowed ? "" : "above 0 ");
  const std::optional<Seconds> value = parse_time(scalar(expected));
  if (!value || *value < (zero == Zero::allowed ? Seconds{} : shortest_time)) reject(expected);
  if (*value > longest_time) reject("a time of at most 1e13s");
  record(node_->text, false);
  return *value;
}

Bytes Value::bytes(Zero zero) const {
  const std::string expected = "a size with its unit, such as 80GB (10^9 bytes) or 80GiB (2^30)";
  const std::optional<Bytes> value = parse_bytes(scalar(expected));
  if (!value) reject(expected);
  if (*value < Bytes{zero == Zero::allowed ? 0.0 : 1.0} || *value > most_bytes) {
    reject(fmt::format("a size from {}B to 1000PB", zero == Zero::allowed ? 0 : 1));
  }
  record(node_->text, false);
  return *value;
}

Bandwidth Value::bandwidth() const {
  const std::string expected = "a bandwidth with its unit, such as 50GB/s (bytes) or 400Gbps (bits)";
  const std::optional<Bandwidth> value = parse_bandwidth(scalar(expected));
  if (!value) reject(expected);
  if (*value < slowest || *value > fastest) reject("a bandwidth from 1kB/s to 1e6PB/s");
  record(node_->text, false);
  return *value;
}

std::size_t Value::word(const Keys& words) const {
  const std::string& given = scalar(list_of(words));
  const auto found =
      std::ranges::find_if(words, [&](const std::string& word) { return boost::iequals(word, given); });
  if (found == words.end())
    fail(fmt::format("unknown value {}; {}", excerpt(given), suggestion(given, words)));
  record(*found, false);
  return found - words.begin();
}

}  // namespace elsim::scenario
