#include "host/mc/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace kiln::mc {
namespace {

constexpr std::string_view keywords =
    " alignas alignof and asm auto bool break case catch char class const constexpr continue "
    "decltype default delete do double else enum explicit export extern false float for friend "
    "goto if inline int long mutable namespace new noexcept not nullptr operator or private "
    "protected public real register requires return short signed sizeof static static_cast struct "
    "switch template this throw true try typedef typename union unsigned using virtual void "
    "volatile while xor ";
constexpr std::string_view long_operators =
    " ++ -- += -= *= /= %= &= |= ^= == != <= >= && || :: -> ";

bool is_listed(std::string_view list, std::string_view word) {
  return list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

/// Bytes beyond ASCII belong to names such as Greek letters.
bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
         static_cast<unsigned char>(c) > 127;
}

std::size_t length_through(std::string_view text, std::string_view mark, std::size_t from) {
  const std::size_t found = text.find(mark, from);
  return found == std::string_view::npos ? text.size() : found + mark.size();
}

/// Of the blank, comment or directive at the start of the text. 0 if there is a token.
std::size_t gap_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 0);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (!text.starts_with('#')) return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
  std::size_t length = length_through(text, "\n", 0);
  while (length < text.size() && text.substr(0, length).ends_with("\\\n")) {
    length = length_through(text, "\n", length);
  }
  return length;
}

std::size_t token_length(std::string_view text) {
  if (text[0] == '"') return length_through(text, "\"", 1);
  const bool number = is_digit(text[0]) || (text.size() > 1 && text[0] == '.' && is_digit(text[1]));
  if (!number && !is_in_word(text[0])) return is_listed(long_operators, text.substr(0, 2)) ? 2 : 1;
  const auto goes_on = [&](std::size_t at) {
    const bool exponent_sign =
        (text[at] == '+' || text[at] == '-') &&
        std::string_view("eEpP").find(text[at - 1]) != std::string_view::npos;
    return is_in_word(text[at]) ||
           (number && (text[at] == '.' || text[at] == '\'' || exponent_sign));
  };
  std::size_t length = 1;
  while (length < text.size() && goes_on(length)) ++length;
  return length;
}

}  // namespace

bool is_identifier(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_in_word) &&
         !is_listed(keywords, word);
}

Tokens::Tokens(std::string_view code) {
  for (int line = 1; !code.empty();) {
    const std::size_t gap = gap_length(code);
    const std::string_view piece = code.substr(0, gap > 0 ? gap : token_length(code));
    code.remove_prefix(piece.size());
    if (gap == 0) {
      if (is_identifier(piece) && !is(size() - 1, {"."})) names_.emplace(piece);
      tokens_.push_back({std::move(last_gap_), std::string(piece), line});
      last_gap_.clear();
    } else if (piece.starts_with('#')) {
      const Tokens directive(piece.substr(1));
      const bool dropped = directive.is(0, {"include"}) || directive.is(1, {"once"});
      last_gap_ += dropped ? "\n" : piece;
      has_macros_ = has_macros_ || directive.is(0, {"define"});
      if (!dropped) names_.insert(directive.names_.begin(), directive.names_.end());
    } else {
      last_gap_ += piece;
    }
    line += static_cast<int>(std::ranges::count(piece, '\n'));
  }
  match_brackets();
  if (!unmatched_line_) find_declarations();
}

void Tokens::match_brackets() {
  int open = -1;
  for (int at = 0; at < size(); ++at) {
    if (is(at, {")", "]", "}"})) {
      if (open < 0 || !is_listed(" () [] {} ", tokens_[open].text + tokens_[at].text)) {
        unmatched_line_ = tokens_[open < 0 || is(open, {"{"}) ? at : open].line;
        return;
      }
      tokens_[at].partner = open;
      tokens_[open].partner = at;
      open = enclosing(open);
    }
    tokens_[at].enclosing = open;
    if (is(at, {"(", "[", "{"})) open = at;
  }
  if (open >= 0) unmatched_line_ = tokens_[open].line;
}

void Tokens::find_declarations() {
  for (int type = 0; type < size(); ++type) {
    if (!is(type, {"real", "double", "float", "auto", "int", "long", "unsigned", "size_t", "bool"}))
      continue;
    for (int at = type + 1; is_name(at) && !is(at + 1, {"("}); ++at) {
      declarations_.insert(at);
      at = expression_end(at);
      if (!is(at, {","})) break;
    }
  }
}

std::string_view Tokens::operator[](int at) const {
  return at >= 0 && at < size() ? std::string_view(tokens_[at].text) : std::string_view();
}

bool Tokens::is(int at, std::initializer_list<std::string_view> any) const {
  return std::ranges::find(any, (*this)[at]) != any.end();
}

bool Tokens::is_name(int at) const { return is_identifier((*this)[at]); }

bool Tokens::declares(int at) const { return declarations_.contains(at); }

bool Tokens::begins_statement(int at) const {
  if (is(at - 1, {")"})) return is(partner(at - 1) - 1, {"for", "if", "while"});
  return is(at - 1, {"", ";", "{", "}", "else"});
}

bool Tokens::is_density(int at) const {
  return ((*this)[at].ends_with("_lpdf") || (*this)[at].ends_with("_lpmf")) && is(at + 1, {"("});
}

int Tokens::expression_end(int at) const {
  for (int questions = 0; at < size(); at = next(at)) {
    if (is(at, {";", ")", "]", "}"}) || (is(at, {",", ":"}) && questions == 0)) break;
    questions += static_cast<int>(is(at, {"?"})) - static_cast<int>(is(at, {":"}));
  }
  return at;
}

int Tokens::statement_end(int at) const {
  if (is(at, {"{"})) return next(at);
  if (is(at, {"for", "while", "if", "switch"})) {
    const int end = statement_end(next(at + 1));
    return is(at, {"if"}) && is(end, {"else"}) ? statement_end(end + 1) : end;
  }
  while (at < size() && !is(at, {";"})) at = next(at);
  return std::min(at + 1, size());
}

void Tokens::wrap(int first, int end, const std::string& before, const std::string& after) {
  if (first >= end || end > size()) return;
  tokens_[first].before.insert(0, before);
  tokens_[end - 1].after += after;
}

std::string Tokens::text() const {
  std::string text;
  for (const Token& token : tokens_) {
    text += token.gap + token.before + token.replacement.value_or(token.text) + token.after;
  }
  return text + last_gap_;
}

}  // namespace kiln::mc
