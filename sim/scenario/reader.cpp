#include "sim/scenario/reader.hpp"

#include <cmath>
#include <span>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "sim/base/input_error.hpp"
#include "sim/base/invariant.hpp"
#include "sim/base/time.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

// These limits lie far beyond any real system, and are small enough that no product of them overflows.
constexpr Seconds shortest_time{1e-9};
constexpr Seconds longest_time{1e13};
constexpr Bytes most_bytes{1e18};
constexpr Bandwidth slowest{1e3};
constexpr Bandwidth fastest{1e21};

/// Returns a negative number for a text that is no share.
double parse_share(const std::string& text) {
  const bool percent = text.ends_with('%');
  return parse_number(text.substr(0, text.size() - (percent ? 1 : 0))).value_or(-1) / (percent ? 100 : 1);
}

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

Value::Value(Node document, const Key& root, Resolved& resolved)
    : node_(std::make_shared<Node>(std::move(document))), key_(&root), resolved_(&resolved) {}

Value::Value(Node document) : node_(std::make_shared<Node>(std::move(document))) {}

void Value::fail(const std::string& why) const {
  fail_at(node_->origin, "{}{}{}", name_, name_.empty() ? "" : ": ", why);
}

void Value::reject(const std::string& expected) const {
  if (!*this) fail("missing; expected " + expected);
  std::string found = excerpt(node_->text);
  if (!node_->is_scalar()) found = node_->is_map() ? "a map" : "a list";
  fail("expected {}, not {}{}", expected, found, ambiguity_in(node_->text));
}

Value Value::otherwise(const std::string& yaml) const {
  return *this ? *this : replaced(with_origin(parse_yaml(yaml, "default"), node_->origin));
}

Value Value::or_default() const {
  return key_ == nullptr || key_->fallback.yaml.empty() ? *this : otherwise(key_->fallback.yaml);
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

void Value::check_keys() const {
  if (key_ == nullptr || key_->format.keys.empty()) return;
  if (node_->is_map() || key_->format.scalar == Format::none) allow(key_->format.names());
}

Value Value::operator[](const std::string& key) const {
  if (*this && !node_->is_map()) reject("a map with keys such as " + key);
  const Node* found = node_->find(key);
  Value value = found != nullptr ? child(*found, key, key)
                                 : child(*node_, key, key).replaced({.origin = node_->origin});
  refuse_blank(value);
  if (key_ == nullptr) return value;
  value.key_ = key_->format.find(key);
  ensure(value.key_ != nullptr, "every key that is read is declared");
  if (value.key_->affects != Affects::inherited) value.affects_ = value.key_->affects;
  if (value.key_->fallback.described == off.described && value.node().is_scalar() &&
      value.node().text == "none") {
    value.text();  // The resolved scenario has to keep the word, since it may keep the preset's name too.
    return value.replaced({.origin = value.node().origin});
  }
  if (!value.key_->format.is_list) value.check_keys();
  return value;
}

std::vector<Value> Value::items() const {
  if (!*this) return {};
  std::vector<Value> all;
  if (!node_->is_list()) all.push_back(child(*node_, "0", "#0"));
  for (const Node& item : std::span(node_->children).first(all.empty() ? node_->children.size() : 0)) {
    const std::string index = std::to_string(all.size());
    const Node* name = item.find("name");  // as `--set` addresses it
    const bool named = name != nullptr && name->is_scalar() && !name->text.empty();
    all.push_back(child(item, named ? name->text : index, "#" + index));
  }
  for (const Value& item : all) item.check_keys();
  return all;
}

void Value::refuse_blanks() const {
  refuse_blank(*this);
  if (node_->is_list()) {
    for (const Value& item : items()) item.refuse_blanks();
  } else {
    for (const Node& entry : node_->children) child(entry, entry.key, entry.key).refuse_blanks();
  }
}

void Value::record(std::string text, bool is_literal) const {
  if (resolved_ == nullptr) return;
  if (node_->is_scalar() && !node_->children.empty()) {  // It was drawn from a range.
    for (std::size_t end = 0; end < node_->children.size(); ++end) {
      resolved_->entries.push_back({path_, node_->children[end].text, false, affects_});
      resolved_->entries.back().path.insert(resolved_->entries.back().path.end(),
                                            {"between", fmt::format("#{}", end)});
    }
    return;
  }
  const bool is_new_default = key_->added_later && text == key_->fallback.yaml;
  resolved_->entries.push_back(
      {path_, std::move(text), is_literal, is_new_default ? Affects::nothing : affects_});
}

const std::string& Value::scalar(const std::string& expected) const {
  if (!*this && key_ != nullptr && !key_->fallback.yaml.empty()) return key_->fallback.yaml;
  if (!node_->is_scalar()) reject(expected);
  return node_->text;
}

std::string Value::text() const {
  const std::string& written = scalar("some text");
  record(written, false);
  return written;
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

double Value::chance() const {
  const double chance = parse_share(text());
  if (chance < 0 || chance > 1) reject("a chance of at most 100%, such as 80% or 0.8");
  return chance;
}

double Value::share(Zero zero) const {
  const double share = parse_share(text());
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
  record(scalar(expected), false);
  return *value;
}

Bytes Value::bytes(Zero zero) const {
  const std::string expected = "a size with its unit, such as 80GB (10^9 bytes) or 80GiB (2^30)";
  const std::optional<Bytes> value = parse_bytes(scalar(expected));
  if (!value) reject(expected);
  if (*value < Bytes{zero == Zero::allowed ? 0.0 : 1.0} || *value > most_bytes)
    reject(fmt::format("a size from {}B to 1000PB", zero == Zero::allowed ? 0 : 1));
  record(scalar(expected), false);
  return *value;
}

Bandwidth Value::bandwidth() const {
  const std::string expected = "a bandwidth with its unit, such as 50GB/s (bytes) or 400Gbps (bits)";
  const std::optional<Bandwidth> value = parse_bandwidth(scalar(expected));
  if (!value) reject(expected);
  if (*value < slowest || *value > fastest) reject("a bandwidth from 1kB/s to 1e6PB/s");
  record(scalar(expected), false);
  return *value;
}

std::size_t Value::word(const Keys& words) const {
  const std::string& given = scalar(list_of(words));
  const auto found =
      std::ranges::find_if(words, [&](const std::string& word) { return boost::iequals(word, given); });
  if (found == words.end()) fail("unknown value {}; {}", excerpt(given), suggestion(given, words));
  record(*found, false);
  return found - words.begin();
}

}  // namespace elsim::scenario
