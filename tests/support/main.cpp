#define CATCH_CONFIG_RUNNER
#include <iostream>

#include "support/catch.hpp"
#include "support/shared_data.hpp"

namespace {

#ifdef ELSIM_CATCH2_V3
using Listener = Catch::EventListenerBase;
#else
using Listener = Catch::TestEventListenerBase;
#endif

/// Records the totals, so that `main` can end the output with one plain line of counts.
struct TotalsListener : Listener {
  using Listener::Listener;
  void testRunEnded(const Catch::TestRunStats& stats) override { totals = stats.totals.testCases; }

  static inline Catch::Counts totals;
};

}  // namespace

CATCH_REGISTER_LISTENER(TotalsListener)

int main(int argc, char** argv) try {
  const int failed = Catch::Session().run(argc, argv);
  const Catch::Counts& totals = TotalsListener::totals;
  if (totals.total() > 0) {
    const std::size_t skipped = elsim::test::skipped_tests.size();
    std::cout << totals.passed - skipped << " passed, " << totals.failed << " failed, " << skipped
              << " skipped\n";
  }
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
