// Checks that the inputs and outputs of version 1, kept in tests/fixtures/v1, still work.
// docs/compatibility.md states what is promised.

#include "study/support.hpp"

namespace elsim::test {
namespace {

std::string of_version_1(const std::string& name) { return source_file("tests/fixtures/v1/" + name); }

}  // namespace

TEST_CASE("The scenarios of version 1 run to their end under every policy", "[compatibility]") {
  const std::string name =
      GENERATE("scenario", "presets", "rates", "trace", "hugging_face", "megatron", "aceso", "operators",
               "billing", "patience", "ladder", "intervals", "operator_splits", "experts",
               "recomputed_layers", "recomputed_stage", "hybrid");
  const Reply reply = elsim({"run", of_version_1(name + ".yaml"), "--no-files", "--json"});
  INFO(name << ": " << reply.err);
  REQUIRE(reply.status == 0);
  const Json summary = Json::parse(reply.out);
  for (const Json& policy : summary.at("policies")) {
    CHECK(policy.at("reason").is_null());
    CHECK(policy.at("goodput") > 0);
  }
}

TEST_CASE("Merging shards from version 1 reproduces its runs.csv and every key of its summary",
          "[compatibility]") {
  const Scratch scratch;
  const Reply reply = elsim({"merge", of_version_1("results/shard-0-of-2"),
                             of_version_1("results/shard-1-of-2"), "--out", scratch / "out"});
  INFO(reply.err);
  REQUIRE(reply.status == 0);

  // Later versions may add columns, at the end.
  const Sets then = split_at(read_file(of_version_1("results/runs.csv")), '\n');
  const Sets now = split_at(read_file(scratch / "out/runs.csv"), '\n');
  REQUIRE(then.size() == 1 + 2 * 2 * 2);  // the header, and 2 points x 2 policies x 2 runs
  REQUIRE(now.size() == then.size());
  for (std::size_t row = 0; row < then.size(); ++row) CHECK_THAT(now[row] + ',', StartsWith(then[row] + ','));

  const Json summary = Json::parse(read_file(scratch / "out/summary.json")).flatten();
  const Json expected = Json::parse(read_file(of_version_1("results/summary.json"))).flatten();
  for (const auto& entry : expected.items()) {
    CAPTURE(entry.key());
    REQUIRE(summary.contains(entry.key()));
    if (entry.value().is_number()) CHECK(summary[entry.key()].get<double>() == exactly(entry.value()));
  }
}

TEST_CASE("A figure that an old shard lacks stays empty when it is merged with a new shard",
          "[compatibility]") {
  const Scratch scratch;
  // The fitted efficiencies are part of a scenario's identity, so they are set to those of the old shard.
  REQUIRE(elsim({"sweep", of_version_1("rates.yaml"), "--shard", "1/2", "--out", scratch / "new", "--set",
                 "cluster.intra_node.efficiency=0.778", "--set", "cluster.inter_node.efficiency=0.821"})
              .status == 0);
  const Reply reply =
      elsim({"merge", of_version_1("results/shard-0-of-2"), scratch / "new", "--out", scratch / "out"});
  INFO(reply.err);
  REQUIRE(reply.status == 0);
  const Sets rows = split_at(read_file(scratch / "out/runs.csv"), '\n');
  const Sets header = split_at(rows.at(0), ',');
  const auto column = std::ranges::find(header, "gpu_hours") - header.begin();
  REQUIRE(rows.size() == 1 + 8);
  CHECK(std::ranges::count_if(rows, [&](const std::string& row) {
          return split_at(row + ",end", ',').at(column).empty();
        }) == 4);
}

}  // namespace elsim::test
