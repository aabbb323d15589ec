#pragma once

// A change is worked out in the job's own numbers, so that one answer serves whichever nodes are concerned:
// the nodes of its present placement are 0 to n - 1, a newcomer takes the number of one that is down, and
// further newcomers count on from n.

#include "sim/job/configuration.hpp"

namespace elsim::job {

class PlanCache;

/// The nodes that a layout is offered.
struct Offer {
  std::vector<int>
      candidates;           // in order; empty if each node of the layout stays or is replaced in its place
  std::vector<int> places;  // which of them each node of the layout is, if that is not open
  std::vector<int> racks;   // that each number really stands in, if the strategy minds them

  bool in_place() const { return candidates.empty(); }
  friend auto operator<=>(const Offer&, const Offer&) = default;
};

struct ChangeRequest {
  const Configuration* from = nullptr;
  state::StateStore store;
  Layout to;
  Offer offer;

  friend auto operator<=>(const ChangeRequest&, const ChangeRequest&) = default;
};

struct Change {
  const Configuration* to = nullptr;
  state::RestorePoint fallback;
  std::vector<int> places;   // empty if in place
  std::vector<int> senders;  // nodes that it reads from
  Time move{};               // of the state, from memory or from storage
  Bytes bytes;
  Bytes storage_bytes;
  bool frees_early = false;                // GPUs let go of the old state while it moves
  std::optional<state::StateStore> store;  // afterwards; nothing if in place
  InFlight refill;
};

Change work_out(PlanCache& plans, const ChangeRequest& request);

}  // namespace elsim::job
