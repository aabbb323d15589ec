#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace elsim::inline base {

/// A list of numbers that is stored as runs of consecutive ones. When a large job loses or gains a few nodes,
/// the list of its nodes' old numbers has few runs, so it is cheap to build, copy and compare.
class NumberRuns {
 public:
  /// The numbers from `first` up to, but not including, `end`.
  struct Run {
    int first = 0;
    int end = 0;

    int size() const { return end - first; }
    friend auto operator<=>(const Run&, const Run&) = default;
  };

  NumberRuns() = default;
  explicit NumberRuns(const std::vector<int>& numbers) {
    for (const int number : numbers) append({number, number + 1});
  }

  /// Does nothing if the run is empty.
  void append(Run run) {
    if (run.size() <= 0) return;
    size_ += run.size();
    if (!runs_.empty() && runs_.back().end == run.first) {
      runs_.back().end = run.end;
    } else {
      runs_.push_back(run);
    }
  }

  const std::vector<Run>& runs() const { return runs_; }
  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// The list must not be empty.
  int highest() const { return std::ranges::max(runs_, {}, &Run::end).end - 1; }
  bool contains(int number) const {
    return std::ranges::any_of(runs_, [&](Run run) { return run.first <= number && number < run.end; });
  }
  /// Returns the numbers from 0 up to, but not including, `end` that the list lacks, in ascending order.
  std::vector<int> missing_below(int end) const {
    std::vector<Run> ascending = runs_;
    ascending.push_back({end, end});
    std::ranges::sort(ascending);
    std::vector<int> missing;
    for (int number = 0; const Run run : ascending) {
      while (number < std::min(run.first, end)) missing.push_back(number++);
      number = std::max(number, run.end);
    }
    return missing;
  }
  std::vector<int> list() const {
    std::vector<int> numbers(size_);
    for (auto next = numbers.begin(); const Run run : runs_) {
      std::iota(next, next + run.size(), run.first);
      next += run.size();
    }
    return numbers;
  }

  friend auto operator<=>(const NumberRuns&, const NumberRuns&) = default;

 private:
  std::vector<Run> runs_;
  int size_ = 0;
};

}  // namespace elsim::inline base
