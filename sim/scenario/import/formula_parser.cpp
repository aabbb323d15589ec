// Implements `parse_formula` (see formula.hpp) by recursive descent.

#include <algorithm>
#include <cctype>

#include "sim/scenario/import/formula.hpp"

namespace elsim::scenario {
namespace {

// This limit also bounds the depth of a formula, and so the recursion that evaluates it.
constexpr std::size_t most_operators = 500;

/// The binary operators, from the one that binds least to the one that binds most.
const std::vector<Keys> precedence{
    {"??"},     {"or", "||"},          {"and", "&&"}, {"==", "!=", "<=", ">=", "<", ">", "in"},
    {"+", "-"}, {"//", "/", "%", "*"}, {"**"}};
constexpr std::size_t comparisons = 3;

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }

class FormulaParser {
 public:
  explicit FormulaParser(const Value& source) : source_(source), text_(source.text()) {}

  Formula whole() {
    Formula formula = conditional();
    if (!next().empty()) fail();
    return formula;
  }

 private:
  [[noreturn]] void fail() const { source_.fail("cannot work out {}", excerpt(text_)); }

  /// Returns the next token, without taking it.
  std::string next() {
    at_ = std::min(text_.find_first_not_of(" \t\n", at_), text_.size());
    const std::string_view rest = std::string_view(text_).substr(at_);
    if (rest.starts_with('\'')) return std::string(rest.substr(0, rest.find('\'', 1) + 1));
    std::size_t length = std::ranges::find_if_not(rest, is_in_name) - rest.begin();
    for (const char* pair : {"??", "||", "&&", "==", "!=", "<=", ">=", "//", "**"}) {
      if (rest.starts_with(pair)) length = 2;
    }
    return std::string(rest.substr(0, std::max<std::size_t>(length, 1)));
  }

  bool take(const std::string& token) {
    if (next() != token) return false;
    at_ += token.size();
    if (token != "," && ++operators_ > most_operators) fail();
    return true;
  }

  void expect(const std::string& token) {
    if (!take(token)) fail();
  }

  static Formula operation(std::string name, Formula first) {
    Formula formula{.text = std::move(name)};
    formula.operands.push_back(std::move(first));
    return formula;
  }

  Formula conditional() {
    Formula value = binary(0);
    if (!take("if")) return value;
    Formula choice = operation("if", binary(0));
    choice.operands.push_back(std::move(value));
    choice.operands.push_back(take("else") ? conditional() : Formula{Formula::Kind::name, "null"});
    return choice;
  }

  Formula binary(std::size_t level) {
    if (level == precedence.size()) return indexed();
    if (level == comparisons && (take("not") || take("!"))) return operation("not", binary(level));
    Formula left = binary(level + 1);
    for (std::string token = next(); std::ranges::count(precedence[level], token) > 0; token = next()) {
      expect(token);
      left = operation(token, std::move(left));
      left.operands.push_back(binary(level + 1));
    }
    return left;
  }

  Formula indexed() {
    if (take("-")) return {.text = "-", .operands = {{Formula::Kind::literal, "0"}, indexed()}};
    Formula value = primary();
    while (take("[")) {
      value = operation("index", std::move(value));
      value.operands.push_back(conditional());
      expect("]");
    }
    return value;
  }

  /// Reads the arguments of a function or the items of a list, and the closing bracket.
  Formula items(std::string name, const std::string& closing) {
    Formula all{.text = std::move(name)};
    while (!take(closing)) {
      all.operands.push_back(conditional());
      if (take("for")) {
        for (const char* word : {"layer", "in"}) expect(word);
        all.text = "for";
        all.operands.push_back(conditional());
      }
      if (!take(",") && next() != closing) fail();
    }
    return all;
  }

  Formula primary() {
    if (take("[")) return items("list", "]");
    if (take("(")) {
      Formula inner = conditional();
      expect(")");
      return inner;
    }
    const std::string token = next();
    if (token.empty() || (token.front() != '\'' && !is_in_name(token.front()))) fail();
    at_ += token.size();
    if (token.front() == '\'') return {Formula::Kind::literal, token.substr(1, token.size() - 2)};
    if (std::isdigit(static_cast<unsigned char>(token.front())) != 0 || token == "true" || token == "false")
      return {Formula::Kind::literal, token};
    return take("(") ? items(token + "()", ")") : Formula{Formula::Kind::name, token};
  }

  const Value& source_;
  std::string text_;
  std::size_t at_ = 0;
  std::size_t operators_ = 0;
};

}  // namespace

Formula parse_formula(const Value& source) { return FormulaParser(source).whole(); }

void Formula::collect_names(std::set<std::string>& names) const {
  if (kind == Kind::name) names.insert(text);
  for (const Formula& operand : operands) operand.collect_names(names);
}

}  // namespace elsim::scenario
