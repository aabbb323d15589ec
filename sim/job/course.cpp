#include "sim/job/course.hpp"

#include <numeric>

namespace elsim::job {

Course chart_course(PlanCache& plans, const Allocation& allocation, const Configuration& from,
                    const state::StateStore& store, const Layout& to) {
  Allocation::Draft draft = allocation.draft(to);
  const bool unchanged = draft.offer.in_place();
  const std::vector<state::Version> versions = store.versions();
  std::vector<state::Version> ranks(versions.size());
  std::iota(ranks.begin(), ranks.end(), 0);

  // The request leaves out all that cannot matter, so that the strategy has most likely met it before.
  ChangeRequest request{&from, store.relabelled(versions, ranks), to, std::move(draft.offer)};
  if (!from.replication.uses_peers) request.store.restart();
  const std::optional<int> damaged = request.store.only_damaged();
  if (damaged && unchanged && request.offer.racks.empty() && allocation.slow_places().empty())
    request.store = request.store.with_damage_on(from.first_alike[*damaged]);
  const Change& change = plans.change(request);

  Course course{.to = change.to,
                .fallback = change.fallback,
                .move = change.move,
                .bytes = change.bytes,
                .storage_bytes = change.storage_bytes,
                .frees_early = change.frees_early,
                .store = change.store ? change.store->relabelled(ranks, versions) : store,
                .refill = change.refill};
  course.fallback.version = versions[change.fallback.version];
  if (unchanged) course.damage = request.store.damage();
  if (change.store) {
    for (const int place : change.places) course.nodes.push_back(draft.nodes[place]);
    for (const int place : change.senders) course.senders.push_back(draft.nodes[place]);
  } else {
    course.nodes = std::move(draft.nodes);
    if (!course.fallback.in_memory()) course.store.restart();
    course.store.resume(course.fallback.version, change.to->live);
  }
  // With nothing to send, the new copies are whole already and the old ones are let go.
  if (course.refill.idle()) course.store.commit_copies(course.fallback.version, change.to->copies);
  return course;
}

}  // namespace elsim::job
