#include "sim/scenario/ranges.hpp"

#include <cmath>

#include "sim/faults/random_stream.hpp"
#include "sim/scenario/presets.hpp"
#include "sim/scenario/quantities.hpp"
#include "sim/scenario/read_policies.hpp"

namespace elsim::scenario {
namespace {

// This key of the seed's random streams is no run's number.
constexpr std::int64_t stream_of_ranges = -7;

/// Gives each part of an `uncertain` stack a factor that ranges over the part's spread, unless it has a
/// factor.
void spread_stack(Node& stack) {
  if (const Value uncertain = Value(stack)["uncertain"]; !uncertain || !uncertain.boolean()) return;
  for (const Node& part : overlay(preset(Presets::stacks, Value(stack)["like"]), stack).children) {
    if (part.find("spread") == nullptr || part.find("factor") != nullptr) continue;
    const double spread = Value(part)["spread"].number(1, 1e3);
    const std::string range = fmt::format("{{factor: {{between: [{:.3g}, {:.3g}]}}}}", 1 / spread, spread);
    const Node* const own = stack.find(part.key);
    stack.set(part.key,
              overlay(with_origin(parse_yaml(range, ""), stack.origin), own != nullptr ? *own : Node{}));
  }
}

class RangeDrawer {
 public:
  RangeDrawer(std::int64_t seed, std::optional<int> run) : seed_(seed), run_(run) {}

  /// `owner` is the path of the policy that has this key, if one does. It has no part in the draw, so the
  /// same key is at the same point of its range for all policies.
  void visit(Node& node, const std::string& owner, const std::string& key) {
    if (key == "recovery.stack" && node.is_map()) spread_stack(node);
    if (node.find("between") != nullptr) {
      draws[owner + key] = draw(node, owner + key, share_for(key));
    } else if (node.is_map()) {
      for (Node& child : node.children) visit(child, owner, key + '.' + child.key);
    }
  }

  Draws draws;

 private:
  double share_for(const std::string& key) const {
    if (!run_) return 0.5;
    faults::RandomStream stream = faults::RandomStream(seed_).of(stream_of_ranges).of(*run_);
    for (const unsigned char letter : key) stream = stream.of(letter);
    return std::ldexp(static_cast<double>(stream() >> 11U), -53);
  }

  static double draw(Node& node, const std::string& key, double share) {
    Node named{.kind = Node::Kind::map};
    named.set(key, node);
    const Value range = Value(named)[key].allow({"between"})["between"];
    const std::vector<Value> ends = range.items();
    if (ends.size() != 2) range.fail("expected the two ends of a range, such as [2min, 10min]");
    const auto amount = [&](const Value& end) {
      return is_factor(key) ? end.number(1e-3, 1e3) : end.long_time(Zero::refused).value;
    };
    const double low = amount(ends[0]);
    if (amount(ends[1]) < low) range.fail("the smaller end comes first");
    const std::string drawn = fmt::format("{:.6g}", low * std::pow(amount(ends[1]) / low, share));
    node = {Node::Kind::scalar, node.key, drawn + (is_factor(key) ? "" : "s"), range.node().children,
            node.origin};
    return parse_number(drawn).value_or(low);
  }

  std::int64_t seed_;
  std::optional<int> run_;
};

}  // namespace

Draws draw_ranges(Node& scenario, std::int64_t seed, std::optional<int> run) {
  RangeDrawer drawer(seed, run);
  for (const char* section : {"failures", "recovery"}) {
    if (Node* node = scenario.find(section)) drawer.visit(*node, "", section);
  }
  if (Node* policies = scenario.find("policies")) {
    *policies = expand_policies(*policies);
    policies->key = "policies";
    for (Node& policy : policies->children) {
      const Node* const name = policy.find("name");
      if (Node* own = policy.find("recovery"); own != nullptr && name != nullptr)
        drawer.visit(*own, "policies." + name->text + '.', "recovery");
    }
  }
  return drawer.draws;
}

}  // namespace elsim::scenario
