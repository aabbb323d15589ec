#include "sim/scenario/import/formula.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <boost/algorithm/string.hpp>

#include "sim/scenario/quantities.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr std::size_t most_items = 4 * std::size_t{most_layers};
constexpr double largest_operand = 1e15;

using Arithmetic = double (*)(double, double);
const std::map<std::string, Arithmetic> arithmetic{
    {"+", [](double a, double b) { return a + b; }},
    {"-", [](double a, double b) { return a - b; }},
    {"*", [](double a, double b) { return a * b; }},
    {"/", [](double a, double b) { return std::trunc(a / b); }},
    {"//", [](double a, double b) { return std::floor(a / b); }},
    {"%", [](double a, double b) { return std::fmod(a, b); }},
    {"**", [](double a, double b) { return std::pow(a, b); }},
    {"<", [](double a, double b) { return a < b ? 1.0 : 0; }},
    {"<=", [](double a, double b) { return a <= b ? 1.0 : 0; }},
    {">", [](double a, double b) { return a > b ? 1.0 : 0; }},
    {">=", [](double a, double b) { return a >= b ? 1.0 : 0; }},
    {"round_up()", [](double a, double b) { return std::ceil(a / b) * b; }}};

bool are_equal(const Node& a, const Node& b) {
  if (!a.is_scalar() || !b.is_scalar()) return a.kind == Node::Kind::null && b.kind == Node::Kind::null;
  const std::optional<double> number = parse_number(a.text);
  return boost::iequals(a.text, b.text) || (number && number == parse_number(b.text));
}

/// Returns the items of a list, or the words of a text.
std::vector<Node> items_of(const Node& node) {
  if (!node.is_scalar()) return node.children;
  Keys words;
  boost::split(words, node.text, boost::is_any_of(" ,:()[]'\""));
  std::erase(words, "");
  std::vector<Node> items;
  for (const std::string& word : words)
    items.push_back({.kind = Node::Kind::scalar, .text = word, .origin = node.origin});
  return items;
}

bool contains(const Node& list, const Node& item) {
  const auto matches = [&](const Node& each) {
    return are_equal(each, item) || (each.is_list() && contains(each, item));
  };
  return list.is_list() ? std::ranges::any_of(list.children, matches)
                        : std::ranges::any_of(items_of(list), matches);
}

class Evaluator {
 public:
  Evaluator(const Lookup& lookup, const Value& place, int layer)
      : lookup_(lookup), place_(place), layer_(layer) {}

  Value operator()(const Formula& formula) const {
    if (formula.kind == Formula::Kind::literal) return scalar(formula.text);
    if (formula.kind == Formula::Kind::name) return named(formula.text);
    if (std::optional<Value> value = control(formula.text, formula.operands)) return *value;
    std::vector<Value> values;
    values.reserve(formula.operands.size());
    for (const Formula& operand : formula.operands) values.push_back((*this)(operand));
    if (formula.text == "list") return list(values);
    if (values.size() == 1) return unary(formula.text, values[0]);
    if (values.size() != 2) place_.fail("cannot work out {}", formula.text);
    return binary(formula.text, values[0], values[1]);
  }

 private:
  Value scalar(std::string text) const {
    return place_.replaced(
        {.kind = Node::Kind::scalar, .text = std::move(text), .origin = place_.node().origin});
  }
  Value named(const std::string& name) const {
    if (name == "layer" && layer_ >= 0) return number(layer_);
    return name == "null" ? place_.replaced({.origin = place_.node().origin}) : lookup_(name, layer_);
  }
  Value truth(bool value) const { return scalar(value ? "true" : "false"); }
  Value number(double value) const { return scalar(fmt::format("{:.15g}", value + 0.0)); }
  static double number_of(const Value& value) { return value.number(-largest_operand, largest_operand); }

  Value list(std::vector<Node> items) const {
    if (items.size() > most_items) place_.fail("a list of more than {} items", most_items);
    return place_.replaced(
        {.kind = Node::Kind::list, .children = std::move(items), .origin = place_.node().origin});
  }
  /// Missing values are left out, so that `['a' if x, 'b' if y]` lists what applies.
  Value list(const std::vector<Value>& values) const {
    std::vector<Node> items;
    for (const Value& value : values) {
      if (value) items.push_back(value.node());
    }
    return list(std::move(items));
  }

  /// Evaluates an operation that needs only some of its operands, or returns nothing for any other.
  std::optional<Value> control(const std::string& name, const std::vector<Formula>& operands) const {
    const auto holds = [&](std::size_t index) { return is_true((*this)(operands[index]).node()); };
    if (name == "if") return (*this)(operands[holds(0) ? 1 : 2]);
    if (name == "and" || name == "&&") return truth(holds(0) && holds(1));
    if (name == "or" || name == "||") return truth(holds(0) || holds(1));
    if (name == "for") return for_each_layer(operands.front(), (*this)(operands.back()));
    if (name == "match()" && operands.size() % 2 == 1) return match(operands);
    if (name != "??") return std::nullopt;
    const Value first = (*this)(operands[0]);
    const Value second = first ? first : (*this)(operands[1]);
    return second ? second : first;
  }

  Value for_each_layer(const Formula& body, const Value& count) const {
    if (layer_ >= 0) place_.fail("cannot work out one loop inside another");
    std::vector<Value> values;
    values.reserve(count.count(most_layers));
    for (int layer = 0; layer < count.count(most_layers); ++layer)
      values.push_back(Evaluator(lookup_, place_, layer)(body));
    return list(values);
  }

  Value match(const std::vector<Formula>& operands) const {
    Value subject = (*this)(operands[0]);
    if (!subject) return subject;
    Keys known;
    for (std::size_t i = 1; i < operands.size(); i += 2) {
      const Value choices = (*this)(operands[i]);
      if (contains(choices.node(), subject.node())) return (*this)(operands[i + 1]);
      for (const Node& choice : items_of(choices.node())) known.push_back(choice.text);
    }
    subject.fail("elsim does not know {}; it knows {}", excerpt(yaml_line(subject.node())), list_of(known));
  }

  Value unary(const std::string& name, const Value& value) const {
    const Node& node = value.node();
    if (name == "not") return truth(!is_true(node));
    if (name == "on()") return truth(is_true(node));
    if (name == "need()") value.count(0, 1 << 30);
    if (name == "need()" || !value) return value;
    if (name == "len()")
      return number(static_cast<double>(node.is_list() ? node.children.size() : node.text.size()));
    if (name == "words()") return value.replaced(list(items_of(node)).node());
    if (name == "python()")
      return node.is_list() ? value
                            : evaluate(
                                  parse_formula(value),
                                  [&](const std::string& word, int /*layer*/) -> Value {
                                    value.fail("cannot work out {}", excerpt(word));
                                  },
                                  value);
    if (name != "sum()" && name != "max()") place_.fail("cannot work out {}", name);
    double result = 0;
    for (const Value& item : value.items())
      result = name == "sum()" ? result + number_of(item) : std::max(result, number_of(item));
    return number(result);
  }

  Value binary(const std::string& name, const Value& a, const Value& b) const {
    if (name == "==" || name == "!=") return truth(are_equal(a.node(), b.node()) == (name == "=="));
    if (name == "in") return truth(contains(b.node(), a.node()));
    if (name == "has()") return truth(boost::icontains(a.node().text, b.node().text));
    if (!a || !b) return a ? b : a;
    if (name == "index") return item(a, b.count(0, 1 << 30));
    if (name == "join()") return a.replaced(scalar(a.text() + b.text()).node());
    if (name == "before()") return a.replaced(scalar(a.text().substr(0, a.text().find(b.text()))).node());
    if (name == "without()") return a.replaced(scalar(boost::erase_all_copy(a.text(), b.text())).node());
    if (a.node().is_list() && (name == "+" || name == "*")) return extended(a.node().children, name, b);
    const auto known = arithmetic.find(name);
    if (known == arithmetic.end()) place_.fail("cannot work out {}", name);
    const double result = known->second(number_of(a), number_of(b));
    if (!std::isfinite(result)) b.fail("must not be {}", b.text());
    return number(result);
  }

  static Value item(const Value& whole, std::size_t index) {
    const Node& node = whole.node();
    const std::size_t size = node.is_list() ? node.children.size() : node.text.size();
    if (index >= size) whole.fail("has {} entries, which is too few", size);
    return whole.replaced(
        node.is_list()
            ? node.children[index]
            : Node{.kind = Node::Kind::scalar, .text = node.text.substr(index, 1), .origin = node.origin});
  }

  Value extended(const std::vector<Node>& items, const std::string& name, const Value& by) const {
    std::vector<Node> all = name == "+" ? items : std::vector<Node>();
    const std::vector<Node> more = name == "+" ? items_of(by.node()) : items;
    if (std::ranges::any_of(more, &Node::is_list)) by.fail("cannot repeat a list of lists");
    for (int times = name == "+" ? 1 : by.count(0, most_layers); times > 0 && all.size() <= most_items;
         --times)
      all.insert(all.end(), more.begin(), more.end());
    return list(std::move(all));
  }

  const Lookup& lookup_;
  const Value& place_;
  int layer_;
};

}  // namespace

bool is_true(const Node& node) {
  if (!node.is_scalar()) return !node.children.empty();
  const Keys off_words{"", "false", "no", "off", "none"};
  return std::ranges::count(off_words, boost::to_lower_copy(node.text)) == 0 &&
         parse_number(node.text) != 0.0;
}

Value evaluate(const Formula& formula, const Lookup& lookup, const Value& place, int layer) {
  return Evaluator(lookup, place, layer)(formula);
}

}  // namespace elsim::scenario
