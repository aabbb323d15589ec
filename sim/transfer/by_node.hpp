#pragma once

#include <span>
#include <vector>

namespace elsim::transfer {

/// A table of `width` values per node. A node's values are allocated on first access.
template <class T>
class ByNode {
 public:
  ByNode(int nodes, int width) : width_(width), first_(nodes, -1) {}

  /// Returns the node's values. The span is valid until another node is accessed for the first time.
  std::span<T> operator[](int node) {
    if (first_[node] < 0) {
      first_[node] = static_cast<int>(values_.size());
      values_.resize(values_.size() + width_);
      nodes_.push_back(node);
    }
    return std::span(values_).subspan(first_[node], width_);
  }

  bool has(int node) const { return first_[node] >= 0; }
  /// Returns the nodes that have been accessed.
  const std::vector<int>& nodes() const { return nodes_; }

 private:
  int width_;
  std::vector<int> first_;
  std::vector<int> nodes_;
  std::vector<T> values_;
};

}  // namespace elsim::transfer
