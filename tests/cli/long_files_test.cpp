// Tests the files that are written piece by piece, because those of a long run are too large to hold in
// memory.

#include <nlohmann/json.hpp>

#include "analysis/output/whole_file.hpp"
#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

TEST_CASE("A summary has each policy's own reconfigurations, indented like the rest of it", "[cli]") {
  const Scratch scratch;
  const auto policies_after = [&](const std::string& events) {
    // The first policy's copies do not fit in the hosts, so it has no runs.
    const Reply reply = elsim(
        {"run", scratch.write("plain.yaml", plain_yaml), "--json", "--no-files", "--set",
         "cluster.host.memory=1GB", "--set", "events=" + events, "--set",
         R"(policies=[double, {name: '"reconfigurations": [', on_failure: wait, checkpoint: {every: never}}, {name: last, on_failure: replan, checkpoint: {every: never}}])"});
    REQUIRE(reply.status == 0);
    const auto summary = nlohmann::ordered_json::parse(reply.out);
    CHECK(reply.out == summary.dump(2) + '\n');
    CHECK(summary["policies"][0]["infeasible"] == true);
    CHECK_FALSE(summary["policies"][0].contains("reconfigurations"));
    return summary["policies"];
  };
  CHECK(policies_after("[]")[2]["reconfigurations"] == nlohmann::ordered_json::array());

  // A job that waits for the node stops once, and one that goes on without it stops again when it returns.
  const auto policies = policies_after("[{at: 100s, fail: 2, repair: 50s}]");
  CHECK(policies[1]["reconfigurations"].size() == 1);
  CHECK(policies[2]["reconfigurations"].size() == 2);
}

TEST_CASE("A file whose writing is broken off stays as it was, and no part of the new one is left", "[cli]") {
  const Scratch scratch;
  const std::filesystem::path file = scratch.write("summary.json", "old");
  const auto break_off = [](std::ostream& out) {
    out << "new" << std::flush;
    throw std::bad_alloc();
  };
  CHECK_THROWS_AS(output::write_file(file, break_off), std::bad_alloc);
  CHECK(read_file(file) == "old");
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(file.parent_path())) == 1);
}

TEST_CASE("A file that cannot be written is reported with its cause, whatever the writer does next",
          "[cli]") {
  const Scratch scratch;
  const auto parse_and_write = [](std::ostream& out) { out << nlohmann::json::parse("[1]"); };
  CHECK_THROWS_WITH(output::write_file(scratch / "absent/summary.json", parse_and_write),
                    ContainsSubstring("summary.json: cannot be written: No such file"));
}

}  // namespace elsim::test
