// The schema and the manual's tables are generated from the declared keys, and CI checks that they are fresh.

#include <filesystem>
#include <set>

#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// Dotted keys, such as ".cluster.nodes". A list stands for its items.
using KeyPaths = std::set<std::string>;

void add_used(KeyPaths& used, const scenario::Node& node, const std::string& path) {
  for (const scenario::Node& child : node.children)
    add_used(used, child, node.is_map() ? *used.insert(path + '.' + child.key).first : path);
}

void add_unused(KeyPaths& unused, const KeyPaths& used, const scenario::Format& format,
                const std::string& path) {
  for (const scenario::Key& key : format.keys) {
    const std::string name = path + '.' + key.name;
    if (!used.contains(name)) unused.insert(name);
    add_unused(unused, used, key.format, name);
  }
}

}  // namespace

TEST_CASE("Every declared key is used by a fixture, so no later release can drop it unnoticed", "[schema]") {
  KeyPaths used;
  for (const auto& entry : std::filesystem::directory_iterator(source_file("tests/fixtures/v1"))) {
    if (entry.path().extension() == ".yaml") add_used(used, scenario::load_yaml(entry.path()), "");
  }
  KeyPaths unused;
  add_unused(unused, used, scenario::scenario_key().format, "");
  // These are declared for all stages, and refused within `pipelines`.
  CHECK(unused == KeyPaths{".layout.pipelines.stages.algorithms", ".layout.pipelines.stages.operator_tp",
                           ".layout.pipelines.stages.operators", ".layout.pipelines.stages.recomputed"});
}

}  // namespace elsim::test
