#include "analysis/study/figures.hpp"
#include "analysis/study/records.hpp"
#include "sim/base/invariant.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

TEST_CASE("A long log is spread over several lines, and is read back whole after an interrupted try",
          "[journal]") {
  study::RunLog log{.start_s = 1, .end_s = 2, .marks = {{3, "the only mark"}}};
  for (int event = 0; event < 12'000; ++event) log.events.push_back(std::to_string(event));
  std::vector<std::string> lines;
  study::write_run("key", 0, {std::vector<double>(study::figures().size())}, log,
                   [&](const std::string& line) { lines.push_back(line); });
  REQUIRE(lines.size() == 3);

  study::Records records;
  REQUIRE(study::enter_line(records, lines[0]));
  REQUIRE(study::enter_line(records, lines[1]));
  CHECK(records["key"].runs.empty());
  for (const std::string& line : lines) REQUIRE(study::enter_line(records, line));
  CHECK(records["key"].runs.size() == 1);
  const study::RunLog& read = present(records["key"].run_log);
  CHECK(read.events == log.events);
  CHECK(read.marks.size() == 1);
  CHECK(read.end_s == 2);
}

}  // namespace elsim::test
