#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "sim/base/units.hpp"
#include "sim/scenario/document.hpp"
#include "sim/scenario/keys.hpp"

namespace elsim::scenario {

/// The resolved scenario: every value that was read, defaults included. It is filled in as a side effect of
/// reading, so it cannot fall out of step with what is simulated.
struct Resolved {
  struct Entry {
    std::vector<std::string> path;  // an index is written as "#3"
    std::string text;
    bool is_literal = false;  // a number or a truth value, as JSON writes it
    Affects affects = Affects::steps;
  };
  std::vector<Entry> entries;

  /// Returns the text of a dotted key, such as "cluster.nodes".
  std::optional<std::string> text_of(const std::string& key) const;
};

enum class Zero : std::uint8_t { refused, allowed };

/// One key of a document, present or not. Each reader returns a valid value or throws an InputError that
/// names the file, the line, the key and what would be right. If the key is declared, a missing value reads
/// as its literal default, and a map with an undeclared key is refused.
class Value {
 public:
  /// Wraps a whole scenario, whose keys are declared below `root`. Both references must outlive all values.
  Value(Node document, const Key& root, Resolved& resolved);
  /// Wraps a value that is no part of the scenario, such as a flag or another tool's file.
  explicit Value(Node document);

  /// Whether the document gives a value.
  explicit operator bool() const { return node_->kind != Node::Kind::null; }
  const Node& node() const { return *node_; }
  /// The dotted key, such as "cluster.nodes".
  const std::string& name() const { return name_; }
  [[noreturn]] void fail(const std::string& why) const;
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<First, Rest...> why, First&& first, Rest&&... rest) const {
    fail(fmt::format(why, std::forward<First>(first), std::forward<Rest>(rest)...));
  }

  /// Returns the same key, with this YAML text in place of a missing value.
  Value otherwise(const std::string& yaml) const;
  /// Returns the same key, with this number in place of a missing value.
  Value otherwise(double number) const { return otherwise(fmt::format("{}", number)); }
  /// Returns the same key, with its declared default in place of a missing value.
  Value or_default() const;
  /// Returns the same key with another value, such as an expanded preset.
  Value replaced(Node node) const;
  /// Returns the same value, which is then left out of the resolved scenario.
  Value unrecorded() const;

  /// Checks that the value is a map with no other keys, or missing.
  const Value& allow(const Keys& keys) const;
  /// Checks that no value in it, at any depth, was left empty. An empty value is usually a typo.
  void refuse_blanks() const;
  Value operator[](const std::string& key) const;
  /// Returns the items of a list. A lone value is a list of one.
  std::vector<Value> items() const;

  std::string text() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  int count(int least, int most) const { return static_cast<int>(integer(least, most)); }
  int count(int most) const { return count(1, most); }
  double number(double least, double most) const;
  /// Reads a share below 1, written as "3.5%" or "0.035".
  double share(Zero zero = Zero::allowed) const;
  /// Reads a probability, which is a share that may be 100%.
  double chance() const;
  /// Reads a time of at most ten years.
  Seconds time(Zero zero = Zero::allowed) const;
  /// Reads a time that may outlast any run, such as an MTBF or a repair.
  Seconds long_time(Zero zero = Zero::allowed) const;
  Bytes bytes(Zero zero = Zero::refused) const;
  Bandwidth bandwidth() const;

  /// Returns the index of the word that the value is, in any letter case.
  std::size_t word(const Keys& words) const;
  template <class T>
  T choice(const Choices<T>& choices) const {
    return choices[word(words_of(choices))].second;
  }

 private:
  const std::string& scalar(const std::string& expected) const;
  [[noreturn]] void reject(const std::string& expected) const;
  void record(std::string text, bool is_literal) const;
  Value child(const Node& node, const std::string& name, std::string step) const;
  void check_keys() const;

  std::shared_ptr<const Node> node_;
  std::string name_;
  std::vector<std::string> path_;
  const Key* key_ = nullptr;  // the declaration of this key, or of the list that it is an item of
  Affects affects_ = Affects::steps;
  Resolved* resolved_ = nullptr;
};

/// Returns the word that stands for a value in a table of choices.
template <class T>
std::string word_for(const Choices<T>& choices, T value) {
  const auto found = std::ranges::find(choices, value, &Choices<T>::value_type::second);
  return found == choices.end() ? "" : found->first;
}

}  // namespace elsim::scenario
