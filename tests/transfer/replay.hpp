#pragma once

#include <bitset>
#include <map>
#include <tuple>
#include <vector>

#include "sim/transfer/move.hpp"

namespace elsim::test {

/// Replays a move on a tiny model element by element, and counts the errors. Each block is divided into 96
/// grains, and each grain has one element for each wave.
class Replay {
 public:
  Replay(const Workload& workload, const ShardMap& held, const ShardMap& needed, const transfer::Move& move);

  int faults = 0;
  Bytes peak;  // the most memory used on any receiving GPU

 private:
  using Grain = std::tuple<StateKind, Part, int, int>;  // the two ints are the block and the index in it
  using Elements = std::bitset<64>;
  using Contents = std::map<Place, std::map<Grain, Elements>>;

  Bytes size_of_block(StateKind kind, Part part, int block) const;
  std::vector<Grain> grains_of(const Slice& slice) const;
  Contents contents_of(const ShardMap& shards) const;
  void free_before(int wave);
  /// Returns all that forwarding can bring to each place, hop by hop from a place that holds it.
  Contents reachable(const transfer::TransferPlan& plan, int wave);
  void play(const transfer::TransferPlan& plan, int wave);

  const Workload* workload_;
  Elements all_;
  Contents has_;
  Contents wants_;
  Contents sends_;
};

}  // namespace elsim::test
