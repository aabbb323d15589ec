#pragma once

#include <array>
#include <map>

#include "sim/transfer/move.hpp"

namespace elsim::transfer {

/// Remembers the assignments of nodes and the costs of moves in one workload, by a hash of all that they
/// depend on. Policies that keep their state in the same places therefore share them.
class MoveCache {
 public:
  /// The workload must outlive the cache. Its storage's read and write bandwidths may change meanwhile.
  MoveCache(const Workload& workload, Fidelity fidelity) : workload_(&workload), fidelity_(fidelity) {}

  /// Returns what `assign_in_groups` does.
  std::vector<int> assign(const Layout& layout, const ShardMap& held, const ShardMap& needed,
                          const std::vector<int>& candidates, const std::vector<int>& racks);
  /// Returns what `plan_move` does, without the lists of transfers.
  Move price(const Fabric& fabric, const ShardMap& held, const ShardMap& needed, Load load);

 private:
  using Digest = std::array<std::uint64_t, 2>;

  void make_room(std::size_t nodes);

  const Workload* workload_;
  Fidelity fidelity_;
  std::map<std::pair<Digest, Layout>, std::vector<int>> assignments_;
  /// A move is keyed by the storage's bandwidths only if it depends on them.
  std::map<std::pair<Digest, Software>, Move> moves_;
  std::size_t size_ = 0;  // Roughly the number of nodes that the entries list.
};

}  // namespace elsim::transfer
