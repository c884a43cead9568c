#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::mc {

/// A piece of a model's C++, as tokens that can be added to without moving any to another line.
class Tokens {
 public:
  /// `#include` lines are dropped. Other directives are passed on as they are.
  explicit Tokens(std::string_view code);

  int size() const { return static_cast<int>(tokens_.size()); }
  /// Empty beyond either end.
  std::string_view operator[](int at) const;
  bool is(int at, std::initializer_list<std::string_view> any) const;
  /// An identifier that is not a keyword.
  bool is_name(int at) const;
  /// Whether the name there is being declared as a variable.
  bool declares(int at) const;
  bool begins_statement(int at) const;
  /// Whether something is called there that is named like a density.
  bool is_density(int at) const;

  int line(int at) const { return tokens_[at].line; }
  /// The bracket that matches this one.
  int partner(int at) const { return tokens_[at].partner; }
  /// The nearest bracket that is open at this token, or -1.
  int enclosing(int at) const { return tokens_[at].enclosing; }
  /// The next token that is not inside this one's brackets.
  int next(int at) const { return is(at, {"(", "[", "{"}) ? partner(at) + 1 : at + 1; }
  /// The token after the expression that begins there.
  int expression_end(int at) const;
  /// The token after the statement that begins there.
  int statement_end(int at) const;

  /// The line of a bracket that has no partner. With one, only text() and names() may be used.
  std::optional<int> unmatched_line() const { return unmatched_line_; }
  bool has_macros() const { return has_macros_; }
  /// Those in macros too, but not the members that follow a dot.
  const std::set<std::string>& names() const { return names_; }

  /// Puts text around the tokens from `first` up to `end`, outside what is there already.
  void wrap(int first, int end, const std::string& before, const std::string& after);
  void replace(int at, const std::string& text) { tokens_[at].replacement = text; }
  std::string text() const;

 private:
  struct Token {
    std::string gap;  ///< The blanks, comments and directives before it.
    std::string text;
    int line = 0;
    int partner = -1;
    int enclosing = -1;
    std::string before;
    std::optional<std::string> replacement;
    std::string after;
  };

  void match_brackets();
  void find_declarations();

  std::vector<Token> tokens_;
  std::string last_gap_;
  std::set<std::string> names_;
  std::set<int> declarations_;
  std::optional<int> unmatched_line_;
  bool has_macros_ = false;
};

/// Whether C++ takes it as the name of a variable.
bool is_identifier(std::string_view word);

}  // namespace kiln::mc
