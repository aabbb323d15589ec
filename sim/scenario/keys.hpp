#pragma once

// Each key of a scenario is declared once, beside the code that reads it. Its default, the errors for unknown
// keys, the cache keys, the JSON schema and the manual's tables all follow from that declaration.

#include <cstdint>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace elsim::scenario {

using Keys = std::vector<std::string>;

/// The words that a key takes, and what each stands for.
template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

template <class T>
Keys words_of(const Choices<T>& choices) {
  const auto all = std::views::keys(choices);
  return {all.begin(), all.end()};
}

struct Key;

/// What a value may look like: one kind of scalar, a map of keys, or either.
struct Format {
  enum Scalar : std::uint8_t { none, any, text, boolean, count, number, time, size, bandwidth, word };

  Format(Scalar kind = none);
  Format(std::initializer_list<Key> map);
  /// Returns the key of that name, or null.
  const Key* find(const std::string& name) const;
  Keys names() const;

  Scalar scalar;
  Choices<std::string> words;  // each with its meaning, if the manual has a table of them
  std::vector<Key> keys;
  bool is_list = false;  // the value is a list of such items, or a lone one
};

Format words(const Keys& all);
template <class T>
Format words(const Choices<T>& choices) {
  return words(words_of(choices));
}
Format list(Format item);
/// Returns a format that takes the scalar, or a map with the keys.
Format either(Format scalar, const Format& map);

/// What holds when a key is left out.
struct Default {
  /// The reader takes this YAML in place of a missing value.
  Default(const char* literal) : yaml(literal), described("`" + yaml + "`") {}
  Default(std::string literal, std::string description)
      : yaml(std::move(literal)), described(std::move(description)) {}

  std::string yaml;
  std::string described;  // for the manual, in Markdown
};
/// A default that the reader works out, such as one that depends on other keys.
inline Default derived(std::string description) { return {"", std::move(description)}; }
inline const Default required = derived("required");
inline const Default unset = derived("none");
/// The same default, for a key that a preset may set. The word `none` then takes the preset's value away.
inline const Default off = derived("`none`");

/// Which simulations can be shared by two scenarios that differ only in a key.
enum class Affects : std::uint8_t {
  inherited,     // the same as for the enclosing key
  nothing,       // all runs are the same
  decisions,     // only one policy's runs differ
  copies,        // that policy's steps differ too
  runs,          // all runs differ, and no step does
  storage,       // as `runs`, but stored shards identify their runs as they do for `steps`
  nvlink_steps,  // as `steps` if NVLink spans the racks, and otherwise as `runs`
  steps          // nothing can be shared
};

struct Key {
  std::string name;
  Format format;
  Default fallback;
  std::string meaning;  // whole sentences or a noun phrase, in Markdown
  Affects affects = Affects::inherited;
  /// Set it for a key that is newer than elsim 1.0.0 and has a literal default. At that default the key
  /// leaves the cache keys alone, so that shards which different releases made of one sweep still merge.
  bool added_later = false;
};

}  // namespace elsim::scenario
