#pragma once

#include <map>
#include <tuple>

#include "sim/reconfig/search/split.hpp"

namespace elsim {

/// A family's layers dealt in two ways, where those come near fitting.
struct Drafts {
  std::optional<Draft> balanced;
  std::optional<Draft> even;
  /// The balanced one after polishing, once that has been done, and the passes that it walked through.
  std::optional<Draft> polished;
  double polishing = 0;
};

/// What searches have worked out that does not depend on how many nodes they had.
struct SearchMemory {
  SearchMemory(const Workload& workload, const Conventions& conventions)
      : book(workload, conventions, workload.cluster.nodes * workload.cluster.gpus_per_node) {}

  CostBook book;
  CriticalPath path;
  std::map<std::tuple<Family, std::optional<Recompute>, Burden, Bytes>, Drafts> drafts;
};

}  // namespace elsim
