// Implements `tokenize` (see syntax.hpp).

#include <algorithm>

#include <boost/algorithm/string.hpp>

#include "sim/scenario/import/launch_file.hpp"
#include "sim/scenario/import/shell/syntax.hpp"

namespace elsim::scenario::shell {
namespace {

constexpr std::size_t npos = std::string::npos;
constexpr std::size_t most_tokens = 200'000;

class Tokenizer {
 public:
  Tokenizer(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  /// Reads tokens to the end of the text, or to the end of an array.
  std::vector<Token> read(bool in_array) {
    std::vector<Token> tokens;
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      if (++count_ > most_tokens)
        cannot_follow(origin(), fmt::format("it has more than {} words", most_tokens));
      if (in_array && take(")")) return tokens;
      if (!in_test_ && skip_redirection()) continue;
      Token token = next(in_array);
      if (!in_array || !token.is_operator) tokens.push_back(std::move(token));
    }
    if (in_array) cannot_follow(origin(), "an array is not closed");
    return tokens;
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  std::string origin() const { return fmt::format("{}:{}", name_, line_); }

  std::string advance_to(std::size_t end) {
    const std::string_view passed = text_.substr(at_, end - at_);
    line_ += std::ranges::count(passed, '\n');
    at_ += passed.size();
    return std::string(passed);
  }

  bool take(std::string_view start) {
    return rest().starts_with(start) && !advance_to(at_ + start.size()).empty();
  }

  void skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) continue;
    if (rest().starts_with('#')) advance_to(text_.find('\n', at_));
  }

  std::size_t part_end(std::size_t at) const {
    const std::size_t end = end_of_part(text_, at);
    if (end == npos) cannot_follow(origin(), "a quote or a bracket is not closed");
    return end;
  }

  std::string word() {
    const std::string_view ends = in_test_ ? " \t\n;" : " \t\n;&|()<>";
    std::size_t end = at_;
    while (end < text_.size() && ends.find(text_[end]) == npos) end = part_end(end);
    return advance_to(end);
  }

  bool skip_redirection() {
    const std::size_t start = text_.find_first_not_of("0123456789", at_);
    const std::string_view ahead = text_.substr(std::min(start, text_.size()));
    if (!ahead.starts_with('<') && !ahead.starts_with('>') && !ahead.starts_with("&>")) return false;
    const std::string sign = advance_to(text_.find_first_not_of("<>&-", start));
    skip_blanks();
    std::string target = rest().starts_with('(') ? advance_to(part_end(at_)) : word();
    std::erase_if(target, boost::is_any_of("'\"\\"));
    if (sign == "<<" || sign == "<<-") documents_.push_back(target);
    return true;
  }

  void skip_documents() {
    for (const std::string& end : std::exchange(documents_, {})) {
      while (at_ < text_.size() &&
             boost::trim_copy(advance_to(std::min(text_.find('\n', at_), text_.size()) + 1)) != end)
        continue;
    }
  }

  Token next(bool in_array) {
    Token token{.origin = origin()};
    if (rest().starts_with("((")) return {advance_to(part_end(at_)), token.origin};
    for (const char* sign : {"\n", ";;&", ";;", ";&", ";", "&&", "||", "|&", "|", "&", "(", ")"}) {
      if ((in_test_ && *sign != '\n' && *sign != ';') || !take(sign)) continue;
      if (*sign == '\n') skip_documents();
      if (*sign == '\n' && in_test_) return {"", token.origin};
      return {sign, token.origin, true};
    }
    token.text = word();
    if (token.text == "[[" || token.text == "]]") in_test_ = token.text == "[[";
    token.is_array = !in_array && token.text.ends_with('=') && take("(");
    if (token.is_array) token.items = read(true);
    return token;
  }

  std::string_view text_;
  const std::string& name_;
  std::size_t at_ = 0;
  std::ptrdiff_t line_ = 1;
  std::size_t count_ = 0;
  bool in_test_ = false;  // between [[ and ]], where operators are words
  Keys documents_;        // the words that end the here-documents after this line
};

}  // namespace

void cannot_follow(const std::string& origin, const std::string& why) {
  fail_at(origin, "elsim cannot follow this script, since {}.\nWrite the options out{}", why, ask_for_log);
}

std::size_t end_of_part(std::string_view text, std::size_t at, int depth) {
  const char first = text[at];
  if (first == '\\') return std::min(at + 2, text.size());
  if (first == '\'' || first == '`')
    return text.find(first, at + 1) == npos ? npos : text.find(first, at + 1) + 1;
  if (text.substr(at, 2) == "$(" || text.substr(at, 2) == "${") ++at;
  const bool is_bracket = text[at] == '(' || (text[at] == '{' && first == '$');
  if (first != '"' && !is_bracket) return at + 1;
  if (depth > deepest_nesting) return npos;
  const char closing = text[at] == '(' ? ')' : '}';
  for (++at; at < text.size();) {
    if (text[at] == (is_bracket ? closing : '"')) return at + 1;
    const bool is_plain = !is_bracket && (text[at] == '\'' || text[at] == '(');
    at = is_plain ? at + 1 : end_of_part(text, at, depth + 1);
  }
  return npos;
}

std::vector<Token> tokenize(const std::string& text, const std::string& name) {
  return Tokenizer(text, name).read(false);
}

}  // namespace elsim::scenario::shell
