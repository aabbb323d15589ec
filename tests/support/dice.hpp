#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace elsim::test {

/// A seeded source of random choices that gives the same results with every standard library.
class Dice {
 public:
  explicit Dice(int seed) : engine_(static_cast<std::uint64_t>(seed)) {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[between(0, static_cast<int>(options.size()) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace elsim::test
