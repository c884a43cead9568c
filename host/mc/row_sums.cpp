// Finds the sums over rows that a team of threads may share: see Scope in mc_model.hpp.

#include <algorithm>
#include <charconv>

#include "host/mc/rewrite.hpp"

namespace kiln::mc {
namespace {

/// Shorter loops are left whole, so that their indices can be known when the model is compiled.
constexpr double least_rows = 48;

bool is_assignment(const Tokens& code, int at) {
  return code.is(at, {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"});
}

/// The first token of the statement that holds this one outside all parentheses, or -1.
int statement_start(const Tokens& code, int at) {
  if (code.is(code.enclosing(at), {"(", "["})) return -1;
  while (!code.begins_statement(at))
    at = code.is(at - 1, {")", "]"}) ? code.partner(at - 1) : at - 1;
  return at;
}

bool has_lambda_or_jump(const Tokens& code) {
  for (int at = 0; at < code.size(); ++at) {
    const bool lambda = code[at] == "[" && !code.is_name(at - 1) && !code.is(at - 1, {"]", ")"});
    if (lambda || code.is(at, {"goto", "struct", "class", "static"})) return true;
  }
  return false;
}

/// Whether a helper could write through one of its parameters.
bool may_write_arguments(const Tokens& functions) {
  for (int at = 0; at < functions.size(); ++at) {
    const int open = functions.enclosing(at);
    if (functions[open] != "(" || functions.enclosing(open) >= 0 ||
        !functions.is(at, {"&", "&&", "*", "["}))
      continue;
    if (functions[at - 2] != "const" && functions[at - 3] != "const") return true;
  }
  return false;
}

class RowSums {
 public:
  RowSums(Tokens& code, const Tokens& functions, const RowsOf& rows_of)
      : code_(code), rows_of_(rows_of), helpers_(helper_names(functions)) {
    if (may_write_arguments(functions)) writers_ = helpers_;
  }

  double share() {
    double most = 0;
    for (int at = 0; at < code_.size(); ++at) {
      if (const auto loop = CountedLoop::at(code_, at)) {
        const double rows = rows_among(loop->bound, loop->bound_end, true);
        if (rows < least_rows || !share_loop(*loop)) continue;
        most = std::max(most, rows);
        at = loop->end - 1;
      } else if (is_added_density(at)) {
        const double rows = rows_among(at + 2, code_.partner(at + 1), false);
        if (rows < least_rows) continue;
        code_.replace(at + 1, "(this->kiln_share(), ");
        most = std::max(most, rows);
      }
    }
    return most;
  }

 private:
  /// In a loop's bound, numbers count too. Among arguments, only whole arrays do.
  double rows_among(int first, int end, bool in_bound) const {
    double most = 0;
    for (int at = first; at < end; ++at) {
      if (code_[at + 1] == "[" ||
          (!in_bound && !(code_.is(at - 1, {"(", ","}) && code_.is(at + 1, {",", ")"}))))
        continue;
      double rows = rows_of_(code_[at], in_bound);
      if (in_bound) std::from_chars(code_[at].data(), code_[at].data() + code_[at].size(), rows);
      most = std::max(most, rows);
    }
    return most;
  }

  /// Whether the statement's expression is a sum of products, with nothing else between them.
  bool is_arithmetic(int first) const {
    for (int at = first; at < code_.statement_end(first); at = code_.next(at)) {
      if (code_.is(at, {"?", ",", "<", ">", "<=", ">=", "==", "!=", "!", "&&", "||"}) ||
          is_assignment(code_, at))
        return false;
    }
    return true;
  }

  /// A `real` that is only added to, and returned times something that is no other total.
  bool is_total(std::string_view name) const {
    int declarations = 0;
    for (int at = 0; at < code_.size(); ++at) {
      if (code_[at] != name) continue;
      const int start = statement_start(code_, at);
      if (code_.declares(at)) {
        if (code_[start] != "real" || code_[at + 1] == "[" || ++declarations > 1) return false;
      } else if ((start != at || !code_.is(at + 1, {"+=", "-="})) &&
                 !is_returned_linearly(at, start)) {
        return false;
      }
    }
    return declarations == 1;
  }

  bool is_returned_linearly(int at, int start) const {
    if (code_[start] != "return" || !is_arithmetic(start + 1)) return false;
    if (code_[at - (code_.is(at - 1, {"+", "-"}) ? 2 : 1)] == "/") return false;
    // No other factor of its term may be something that is summed.
    const auto ends_term = [&](int other) {
      const bool binary = code_.is(other, {"+", "-"}) && !code_.is(other - 1, {"*", "/"});
      return code_.enclosing(other) == code_.enclosing(at) &&
             (binary || code_.is(other, {"return", ";"}));
    };
    for (const int direction : {-1, 1}) {
      for (int other = at + direction; other < code_.size() && !ends_term(other);
           other += direction) {
        if (is_added_to(code_[other])) return false;
      }
    }
    return true;
  }

  bool is_added_to(std::string_view name) const {
    for (int at = 0; at < code_.size(); ++at) {
      if (code_[at] != name || !code_.is_name(at)) continue;
      if (code_.is(at + 1, {"+=", "-="})) return true;
      for (int other = at; code_.declares(at) && other < code_.expression_end(at); ++other) {
        if (code_.is_density(other)) return true;
      }
    }
    return false;
  }

  bool is_added_density(int at) const {
    const std::string_view name = code_[at];
    const bool elementwise = code_.is_density(at) && name != "dirichlet_lpdf" &&
                             name != "categorical_lpmf" && !helpers_.contains(std::string(name));
    if (!elementwise || !code_.is(code_.next(at + 1), {"+", "-", ";"}) ||
        !code_.is(at - 1, {"+", "+=", "=", "return"})) {
      return false;
    }
    const int start = statement_start(code_, at);
    if (code_[start] == "return") return is_arithmetic(start + 1);
    const int target = code_[start] == "real" ? start + 1 : start;
    return start >= 0 && is_total(code_[target]) && is_arithmetic(target + 2);
  }

  /// Whether the name there was declared in the loop's body, in a scope that is still open.
  bool is_own(const CountedLoop& loop, int use) const {
    for (int at = loop.body; at <= use; ++at) {
      if (!code_.declares(at) || code_[at] != code_[use]) continue;
      const int open = code_.enclosing(at);
      if (open >= loop.body && use < code_.statement_end(code_[open] == "(" ? open - 1 : open))
        return true;
    }
    return false;
  }

  /// The name whose value, or element, the assignment changes. -1 if that is not plain to see.
  int target_of(int assignment) const {
    const bool prefix = code_.is(assignment, {"++", "--"}) && code_.is_name(assignment + 1);
    int at = prefix ? assignment + 1 : assignment - 1;
    while (code_[at] == "]") at = code_.partner(at) - 1;
    return code_.is_name(at) && !code_.is(at - 1, {".", "*"}) ? at : -1;
  }

  bool share_loop(const CountedLoop& loop) {
    std::set<std::string> totals;
    for (int at = loop.body; at < loop.end; ++at) {
      if (code_.is(at, {"return", "break", "&", "->"}) || writers_.contains(std::string(code_[at])))
        return false;
      if (!is_assignment(code_, at)) continue;
      const int target = target_of(at);
      if (target < 0) return false;
      if (is_own(loop, target)) continue;
      if (!is_total(code_[target])) return false;
      totals.emplace(code_[target]);
    }
    std::string before = "{ ";
    std::string after;
    for (const std::string& total : totals) {
      before += total + " *= 1.0 / this->kiln_team; ";
      after += " " + total + " *= this->kiln_team;";
    }
    code_.wrap(loop.counter + 2, loop.first_end, "this->kiln_member + int(", ")");
    for (int at = loop.bound_end + 1; at < loop.body - 1; ++at) code_.replace(at, "");
    code_.replace(loop.bound_end + 1, std::string(code_[loop.counter]) + " += this->kiln_team");
    code_.wrap(loop.start, loop.end, before, after + " }");
    return true;
  }

  Tokens& code_;
  const RowsOf& rows_of_;
  std::set<std::string> helpers_;
  std::set<std::string> writers_;
};

}  // namespace

double share_row_sums(Tokens& density, const Tokens& functions, const RowsOf& rows_of) {
  if (density.has_macros() || functions.has_macros() || has_lambda_or_jump(density)) return 0;
  return RowSums(density, functions, rows_of).share();
}

}  // namespace kiln::mc
