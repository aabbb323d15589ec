#include "sim/step/executor.hpp"

#include "support/scenarios.hpp"

namespace elsim::test {

TEST_CASE("A device takes tasks in the order in which they are ready, and on a tie the one added first",
          "[executor]") {
  TaskGraph graph;
  const int device = graph.device(0);
  const int link = graph.add(Route{{{0, {Bandwidth{1}, 1}}}, 1});
  // The flow and the two short waits all end at 2 s, and the long wait at 2.5 s.
  const TaskId long_wait = graph.add({.time = Seconds{2.5}});
  const TaskId flow = graph.send(Traffic::pp, link, Bytes{2});
  const TaskId wait = graph.add({.time = Seconds{1}}, {graph.add({.time = Seconds{1}})});
  const bool flow_first = GENERATE(true, false);
  const auto compute_after = [&](TaskId before, bool yields = false) {
    return graph.add({.time = Seconds{1}, .device = device, .yields = yields}, {before});
  };
  const TaskId yielding = compute_after(wait, true);
  const TaskId late = compute_after(long_wait);
  const TaskId first = compute_after(flow_first ? flow : wait);
  const TaskId second = compute_after(flow_first ? wait : flow);

  const Execution run = execute(graph, {.fidelity = GENERATE(Fidelity::jump, Fidelity::exact)});
  for (double start = 2; const TaskId task : {first, second, late, yielding})
    CHECK(run.starts[task].value == exactly(start++));
  CHECK(run.duration.value == exactly(6));
}

}  // namespace elsim::test
