#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <queue>
#include <vector>

#include "sim/base/units.hpp"

namespace elsim::engine {

/// A priority queue of items by time, in which items with the same time keep their order. Pipelines that run
/// in step set many timers for one time, so those share an entry of the heap.
template <class Item>
class TimerQueue {
 public:
  bool empty() const { return heap_.empty(); }
  Seconds next_time() const { return heap_.top().at; }

  void push(Seconds at, const Item& item) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<int>(links_.size()));
      links_.emplace_back();
    }
    const int number = unused_.back();
    unused_.pop_back();
    links_[number] = {item};
    Tail& tail = tail_for(at);
    if (tail.link >= 0 && tail.at == at) {
      links_[tail.link].next = number;
    } else {
      heap_.push({at, sequence_++, number});
    }
    tail = {at, number};
  }

  Item pop() {
    const Chain& chain = heap_.top();
    const int number = chain.first;
    unused_.push_back(number);
    chain.first = links_[number].next;
    if (chain.first < 0) {
      if (Tail& tail = tail_for(chain.at); tail.link == number) tail.link = -1;
      heap_.pop();
    }
    return links_[number].item;
  }

 private:
  struct Link {
    Item item;
    int next = -1;
  };
  /// A list of items with the same time.
  struct Chain {
    Seconds at;
    std::uint64_t sequence = 0;
    mutable int first = 0;  // It has no part in the order of the heap.

    bool operator<(const Chain& other) const {
      return at != other.at ? at > other.at : sequence > other.sequence;
    }
  };
  struct Tail {
    Seconds at;
    int link = -1;
  };

  Tail& tail_for(Seconds at) {
    return tails_[std::bit_cast<std::uint64_t>(at.value) * 0x9e3779b97f4a7c15 >> 56U];
  }

  std::priority_queue<Chain> heap_;
  std::vector<Link> links_;
  std::vector<int> unused_;
  std::array<Tail, 256> tails_;  // The last links of recent chains, by a hash of their time.
  std::uint64_t sequence_ = 0;
};

}  // namespace elsim::engine
