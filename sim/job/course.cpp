#include "sim/job/course.hpp"

#include <numeric>

namespace elsim {

Course chart_course(Strategy& strategy, const Roster& roster, const Configuration& from, const Ledger& ledger,
                    const Layout& to) {
  Roster::Draft draft = roster.draft(to);
  const bool unchanged = draft.offer.in_place();
  const std::vector<Version> versions = ledger.versions();
  std::vector<Version> ranks(versions.size());
  std::iota(ranks.begin(), ranks.end(), 0);

  // The request leaves out all that cannot matter, so that the strategy has most likely met it before.
  ChangeRequest request{&from, ledger.relabelled(versions, ranks), to, std::move(draft.offer)};
  if (!from.protection.uses_peers) request.ledger.restart();
  const std::optional<int> damaged = request.ledger.only_damaged();
  if (damaged && unchanged && request.offer.racks.empty() && roster.slow_places().empty())
    request.ledger = request.ledger.with_damage_on(from.first_alike[*damaged]);
  const Change& change = strategy.change(request);

  Course course{.to = change.to,
                .fallback = change.fallback,
                .move = change.move,
                .bytes = change.bytes,
                .storage_bytes = change.storage_bytes,
                .frees_early = change.frees_early,
                .ledger = change.ledger ? change.ledger->relabelled(ranks, versions) : ledger,
                .refill = change.refill};
  course.fallback.version = versions[change.fallback.version];
  if (unchanged) course.damage = request.ledger.damage();
  if (change.ledger) {
    for (const int place : change.places) course.nodes.push_back(draft.nodes[place]);
    for (const int place : change.senders) course.senders.push_back(draft.nodes[place]);
  } else {
    course.nodes = std::move(draft.nodes);
    if (!course.fallback.in_memory()) course.ledger.restart();
    course.ledger.resume(course.fallback.version, change.to->live);
  }
  // With nothing to send, the new copies are whole already and the old ones are let go.
  if (course.refill.idle()) course.ledger.commit_copies(course.fallback.version, change.to->copies);
  return course;
}

}  // namespace elsim
