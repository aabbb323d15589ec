// Implements `parse_script` (see syntax.hpp) by recursive descent.

#include <algorithm>

#include "sim/scenario/import/launch_file.hpp"
#include "sim/scenario/import/shell/syntax.hpp"

namespace elsim::scenario::shell {
namespace {

using Kind = Command::Kind;

// This limit bounds the depth of a command, which grows with each `elif`, `&&` and nested block.
constexpr int deepest_command = 200;

class CommandParser {
 public:
  CommandParser(std::vector<Token> tokens, const std::string& name) : tokens_(std::move(tokens)) {
    tokens_.push_back({"the end", tokens_.empty() ? name : tokens_.back().origin, true});
  }

  /// Reads commands up to one of the tokens, which it does not take.
  Command sequence(const Keys& ends, int depth) {
    Command all{.origin = next().origin};
    for (skip_separators(); std::ranges::count(ends, next().text) == 0; skip_separators())
      all.parts.push_back(chain(depth + 1));
    return all;
  }

 private:
  const Token& next() const { return tokens_[at_]; }
  [[noreturn]] void fail() const {
    cannot_follow(next().origin, excerpt(next().text) + " was not expected here");
  }

  bool take(const std::string& text) {
    if (next().text != text) return false;
    ++at_;
    return true;
  }
  void expect(const std::string& text) {
    if (!take(text)) fail();
  }
  Token word() {
    if (next().is_operator) fail();
    return tokens_[at_++];
  }
  void skip_separators() {
    while (take("\n") || take(";") || take("&")) continue;
  }

  Command block(const std::string& end, int depth) {
    Command inner = sequence({end}, depth);
    expect(end);
    return inner;
  }

  Command chain(int depth) {
    Command left = single(depth);
    for (std::string sign = next().text; take("&&") || take("||") || take("|") || take("|&");
         sign = next().text) {
      skip_separators();
      Command joined{sign == "&&" ? Kind::both : Kind::either, left.origin};
      if (sign == "|" || sign == "|&") joined.kind = Kind::sequence;
      joined.parts.push_back(std::move(left));
      joined.parts.push_back(single(++depth));
      left = std::move(joined);
    }
    return left;
  }

  Command branch(const std::string& origin, int depth) {
    if (depth > deepest_command) fail();
    Command command{Kind::branch, origin};
    command.parts.push_back(block("then", depth));
    command.parts.push_back(sequence({"elif", "else", "fi"}, depth));
    if (const std::string here = next().origin; take("elif")) {
      command.parts.push_back(branch(here, depth + 1));
    } else {
      take("else");
      command.parts.push_back(block("fi", depth));
    }
    return command;
  }

  Command choice(const std::string& origin, int depth) {
    Command command{Kind::choice, origin, {word()}};
    skip_separators();
    expect("in");
    for (skip_separators(); !take("esac"); skip_separators()) {
      take("(");
      std::vector<Token> patterns{word()};
      while (take("|")) patterns.push_back(word());
      expect(")");
      command.parts.emplace_back(sequence({";;", "esac"}, depth)).words = std::move(patterns);
      take(";;");
    }
    return command;
  }

  Command loop(const std::string& origin, bool is_for, int depth) {
    Command command{Kind::loop, origin};
    if (is_for) command.words.push_back(word());
    command.parts.push_back(block("do", depth));
    command.parts.push_back(block("done", depth));
    return command;
  }

  Command function(const std::string& origin, Token name, int depth) {
    if (take("(")) expect(")");
    skip_separators();
    Command command{Kind::function, origin, {std::move(name)}};
    command.parts.push_back(single(depth + 1));
    return command;
  }

  Command single(int depth) {
    if (depth > deepest_command) fail();
    const std::string origin = next().origin;
    if (take("!")) return {Kind::negation, origin, {}, {single(depth + 1)}};
    if (take("{")) return block("}", depth);
    if (take("(")) return block(")", depth);
    if (take("if")) return branch(origin, depth);
    if (take("case")) return choice(origin, depth);
    if (take("while")) return loop(origin, false, depth);
    if (take("for") || take("select")) return loop(origin, true, depth);
    if (take("until")) {
      Command command = loop(origin, false, depth);
      command.parts[0] = {Kind::negation, origin, {}, {command.parts[0]}};
      return command;
    }
    if (take("function")) return function(origin, word(), depth);
    Command command{Kind::simple, origin, {word()}};
    if (next().text == "(") return function(origin, command.words.front(), depth);
    while (!next().is_operator) command.words.push_back(word());
    return command;
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
};

}  // namespace

Command parse_script(const std::string& text, const std::string& name) {
  return CommandParser(tokenize(text, name), name).sequence({"the end"}, 0);
}

}  // namespace elsim::scenario::shell
