#include "host/mc/slips.hpp"

#include <algorithm>
#include <charconv>

#include "host/core/error.hpp"
#include "host/mc/rewrite.hpp"

namespace kiln::mc {
namespace {

using Complaint = std::optional<std::string>;

std::optional<std::int64_t> whole_literal(std::string_view token) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
  if (error != std::errc() || end != token.end()) return std::nullopt;
  return value;
}

/// Each check looks at one token of one piece of the model.
class Slips {
 public:
  Slips(const Model& model, Model::Piece piece)
      : model_(model),
        piece_(piece),
        code_(model.code[piece].text),
        helpers_(helper_names(Tokens(model.code[Model::functions].text))) {
    for (int at = 0; at < code_.size(); ++at) {
      if (code_.declares(at)) locals_.insert(code_[at]);
    }
  }

  void refuse_first() const {
    for (int at = 0; at < code_.size(); ++at) {
      for (const auto check :
           {&Slips::foreign_syntax, &Slips::truncated_fraction, &Slips::chained_comparison,
            &Slips::dropped_density, &Slips::unset_total, &Slips::hidden_derived}) {
        if (const Complaint complaint = (this->*check)(at))
          refuse("{}", model_.code[piece_].blame(code_.line(at), *complaint));
      }
    }
  }

 private:
  bool is_variable(std::string_view name) const {
    return locals_.contains(name) || model_.find_datum(name) != nullptr ||
           std::ranges::count(model_.variables, name, &Variable::name) > 0;
  }

  int after_indices(int name) const {
    int at = name + 1;
    while (code_[at] == "[") at = code_.next(at);
    return at;
  }

  Complaint foreign_syntax(int at) const {
    const int open = code_.enclosing(at);
    if ((code_[at] == "~" && (code_.is_name(at - 1) || code_[at - 1] == "]")) ||
        (code_[at] == "target" && code_[at + 1] == "+=" && code_[at - 1] != "." &&
         !is_variable("target") && piece_ == Model::density)) {
      return "this is C++, not Stan. Begin with `real lp = 0;`, add terms as in "
             "`lp += normal_lpdf(y, mu, sigma);`, and end with `return lp;`";
    }
    if (code_[at] == "for" && code_[at + 3] == "in")
      return "write a loop as `for (int i = 0; i < N; ++i)`. Indices start at 0";
    if (code_[at] == "|" && code_.is_density(open - 1)) return "write a comma for Stan's bar";
    if (code_[at] == "^" ||
        (code_[at] == "*" && code_[at + 1] == "*" && is_variable(code_[at - 1])))
      return "write a power as pow(x, y) or square(x), and an exclusive or as `xor`";
    if (code_[at] == "," && code_[open] == "[" && code_.is_name(open - 1))
      return fmt::format("give each index its own brackets, as in {}[i][k]", code_[open - 1]);
    return {};
  }

  Complaint truncated_fraction(int at) const {
    if (code_[at] != "/") return {};
    const auto above = whole_literal(code_[at - 1]);
    const auto below = whole_literal(code_[at + 1]);
    // In `x * 1 / 2` and `(double) 1 / 2`, what is divided is not the literal.
    const int before = code_.is(at - 2, {"-", "+"}) ? at - 3 : at - 2;
    if (!above || code_.is(before, {"*", "/", "%"}) || code_[at - 2] == ")") return {};
    if (below && *below > 0 && *above % *below != 0) {
      return fmt::format("{0} / {1} is {2} in C++. Write {0}.0 / {1}, or {2} if that is meant",
                         *above, *below, *above / *below);
    }
    if (above == 1 && code_[at + 2] == "." && code_.is(at + 3, {"size", "rows", "cols"}))
      return "a length is an integer, so this quotient is truncated. Write 1.0 for 1";
    return {};
  }

  Complaint chained_comparison(int at) const {
    const auto compares = [&](int place) {  // A shift is two tokens.
      return code_.is(place, {"<", "<=", ">", ">="}) && code_[place - 1] != code_[place] &&
             code_[place + 1] != code_[place];
    };
    if (!compares(at - 1) || !is_variable(code_[at])) return {};
    const int second = after_indices(at);
    if (!compares(second) || code_[second][0] != code_[at - 1][0]) return {};
    return "comparisons do not chain in C++. Write `a < x && x < b`";
  }

  Complaint dropped_density(int at) const {
    if (!code_.is_density(at) || helpers_.contains(std::string(code_[at])) ||
        is_variable(code_[at]))
      return {};
    const int first = code_.is(at - 1, {"+", "-"}) ? at - 1 : at;
    if (!code_.begins_statement(first) || code_[code_.expression_end(at)] != ";") return {};
    return fmt::format("the value of {0} is thrown away. Add it to the total: `lp += {0}(...);`",
                       code_[at]);
  }

  Complaint unset_total(int at) const {
    if (!code_.declares(at) || !code_.is(after_indices(at), {";", ","})) return {};
    const int open = code_.enclosing(at);
    if (code_[open] == "(") return {};  // An argument.
    const int scope_end = open < 0 ? code_.size() : code_.partner(open);
    int use = at + 1;
    while (use < scope_end && code_[use] != code_[at]) ++use;
    if (use == scope_end || !code_.is(after_indices(use), {"+=", "-=", "*=", "/="})) return {};
    return fmt::format("{} is changed before it has a value. Declare it with one, such as `= {}`",
                       code_[at], code_[at + 1] == "[" ? "{}" : "0");
  }

  Complaint hidden_derived(int at) const {
    if (piece_ != Model::generated || !code_.declares(at)) return {};
    const auto derived = std::span(model_.variables).subspan(model_.parameter_variables);
    if (std::ranges::count(derived, code_[at], &Variable::name) == 0) return {};
    return fmt::format(
        "model.derived already declares {}, and this would hide it. Assign to it without a type",
        code_[at]);
  }

  const Model& model_;
  Model::Piece piece_;
  Tokens code_;
  std::set<std::string> helpers_;
  std::set<std::string_view> locals_;
};

}  // namespace

void refuse_slips(const Model& model) {
  for (const auto piece : {Model::functions, Model::density, Model::generated})
    Slips(model, piece).refuse_first();
}

}  // namespace kiln::mc
