#include "transfer/replay.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace elsim::test {
namespace {

constexpr int grains_per_block = 96;

}  // namespace

Replay::Replay(const Workload& workload, const ShardMap& held, const ShardMap& needed,
               const transfer::Move& move)
    : workload_(&workload),
      all_(Elements().set() >> (Elements().size() - move.staging.waves)),
      has_(contents_of(held)),
      wants_(contents_of(needed)) {
  for (const transfer::Transfer& transfer : move.staging.parking.transfers) {
    for (const Grain& grain : grains_of(transfer.slice))
      has_[transfer.to][grain] = has_[transfer.from][grain];
  }
  ShardMap sent;
  for (const transfer::Transfer& transfer : move.plan.transfers)
    sent.push_back({transfer.slice, transfer.from});
  sends_ = contents_of(sent);
  for (int wave = 0; wave < move.staging.waves; ++wave) {
    if (move.staging.frees_early) free_before(wave);
    play(move.plan, wave);
  }
  for (const auto& [gpu, grains] : wants_) {
    for (const auto& [grain, _] : grains) faults += has_[gpu][grain] == all_ ? 0 : 1;
  }
}

Bytes Replay::size_of_block(StateKind kind, Part part, int block) const {
  return size_of(*workload_, Slice{kind, part, {block, block + 1}});
}

std::vector<Replay::Grain> Replay::grains_of(const Slice& slice) const {
  std::vector<Grain> grains;
  for (int block = slice.blocks.first; block < slice.blocks.end; ++block) {
    if (size_of_block(slice.kind, slice.part, block) == Bytes{}) continue;
    for (int i = 0; i < grains_per_block; ++i) {
      const double middle = (i + 0.501) / grains_per_block;
      if (middle >= slice.from && middle < slice.to) grains.emplace_back(slice.kind, slice.part, block, i);
    }
  }
  return grains;
}

Replay::Contents Replay::contents_of(const ShardMap& shards) const {
  Contents contents;
  for (const Shard& shard : shards) {
    for (const Grain& grain : grains_of(shard.slice)) contents[shard.place][grain] = all_;
  }
  return contents;
}

void Replay::free_before(int wave) {
  for (auto& [place, grains] : has_) {
    for (auto& [grain, elements] : grains) {
      if (place.is_gpu() && !wants_[place].contains(grain))
        elements &= sends_[place].contains(grain) ? all_ << wave : Elements();
    }
  }
}

Replay::Contents Replay::reachable(const transfer::TransferPlan& plan, int wave) {
  Contents before = has_;
  for (bool more = true; std::exchange(more, false);) {
    for (const transfer::Transfer& transfer : plan.transfers) {
      for (const Grain& grain : grains_of(transfer.slice)) {
        const bool had =
            has_[transfer.from][grain][wave] || (transfer.hops > 0 && before[transfer.from][grain][wave]);
        if (!had || before[transfer.to][grain][wave]) continue;
        before[transfer.to][grain].set(wave);
        more = true;
      }
    }
  }
  return before;
}

void Replay::play(const transfer::TransferPlan& plan, int wave) {
  Contents before = reachable(plan, wave);
  Contents at_start = has_;
  std::set<Place> receivers;
  for (const transfer::Transfer& transfer : plan.transfers) {
    std::vector<int> gpus = plan.relays[transfer.relay];
    gpus.push_back(transfer.to.gpu);
    for (const Grain& grain : grains_of(transfer.slice)) {
      faults += (transfer.hops > 0 ? before : at_start)[transfer.from][grain][wave] ? 0 : 1;
      for (const int gpu : gpus) {
        const Place to = *receivers.insert({transfer.to.node, gpu}).first;
        faults += wants_[to].contains(grain) && !has_[to][grain][wave] ? 0 : 1;
        has_[to][grain].set(wave);
      }
    }
  }
  for (const Place gpu : receivers) {
    Bytes bytes;
    for (const auto& [grain, elements] : has_[gpu]) {
      const auto [kind, part, block, index] = grain;
      bytes += size_of_block(kind, part, block) * static_cast<double>(elements.count());
    }
    peak = std::max(peak, bytes / grains_per_block / static_cast<double>(all_.count()));
  }
}

}  // namespace elsim::test
