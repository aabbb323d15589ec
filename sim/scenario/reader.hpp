#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/units.hpp"
#include "sim/scenario/document.hpp"

namespace elsim::scenario {

using Keys = std::vector<std::string>;

/// The words that a key takes, and what each stands for.
template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

/// Every value that was read, defaults included: the resolved scenario. It is filled in as a side effect of
/// reading, so it cannot fall out of step with what is simulated.
struct Resolved {
  struct Entry {
    std::vector<std::string> path;  // an index is "#3"
    std::string text;
    bool is_literal = false;  // a number or a truth value, as JSON writes it
  };
  std::vector<Entry> entries;

  /// `key` is dotted.
  std::optional<std::string> text_of(const std::string& key) const;
};

enum class Zero : std::uint8_t { refused, allowed };

/// One key of a document, present or not. Each reader returns a valid value or throws an InputError that
/// names the file, the line, the key and what would be right.
class Value {
 public:
  /// The whole document.
  Value(Node document, Resolved& resolved);
  /// One that is no part of the scenario.
  explicit Value(Node document);

  explicit operator bool() const { return node_->kind != Node::Kind::null; }
  const Node& node() const { return *node_; }
  /// "cluster.nodes"
  const std::string& name() const { return name_; }
  [[noreturn]] void fail(const std::string& why) const;

  /// The same key, with this YAML text in place of a missing value.
  Value otherwise(const std::string& yaml) const;
  /// The same key with another value, such as an expanded preset.
  Value replaced(Node node) const;
  /// The same, left out of the resolved scenario.
  Value unrecorded() const;

  /// Checks that it is a map, or missing, and has no other keys.
  const Value& allow(const Keys& keys) const;
  /// Checks that no value in it, at any depth, was left empty. That is more often a slip than a wish for the
  /// default.
  void refuse_blanks() const;
  Value operator[](const std::string& key) const;
  /// The items of a list; a lone value is a list of one.
  std::vector<Value> items() const;

  std::string text() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  int count(int most) const { return static_cast<int>(integer(1, most)); }
  double number(double least, double most) const;
  /// "3.5%" or "0.035", below 1.
  double share(Zero zero = Zero::allowed) const;
  /// At most ten years.
  Seconds time(Zero zero = Zero::allowed) const;
  /// One that may outlast any run, such as an MTBF or a repair.
  Seconds long_time(Zero zero = Zero::allowed) const;
  Bytes bytes(Zero zero = Zero::refused) const;
  Bandwidth bandwidth() const;

  /// Which of the words it is, in any letter case.
  std::size_t word(const Keys& words) const;
  template <class T>
  T choice(const Choices<T>& choices) const {
    Keys words;
    for (const auto& entry : choices) words.push_back(entry.first);
    return choices[word(words)].second;
  }

 private:
  const std::string& scalar(const std::string& expected) const;
  [[noreturn]] void reject(const std::string& expected) const;
  void record(std::string text, bool is_literal) const;
  Value child(const Node& node, const std::string& name, std::string step) const;

  std::shared_ptr<const Node> node_;
  std::string name_;
  std::vector<std::string> path_;
  Resolved* resolved_;
};

/// The word for a value, from the table that reads it.
template <class T>
std::string word_for(const Choices<T>& choices, T value) {
  for (const auto& [word, meaning] : choices) {
    if (meaning == value) return word;
  }
  return {};
}

}  // namespace elsim::scenario
