#include "host/mc/rewrite.hpp"

namespace kiln::mc {
namespace {

/// Calls `visit(open)` for the bracket of each length in the declarations of arrays.
void each_array_length(const Tokens& code, const std::function<void(int)>& visit) {
  for (int at = 0; at < code.size(); ++at) {
    if (!code.declares(at)) continue;
    for (int open = at + 1; code.is(open, {"["}); open = code.next(open)) visit(open);
  }
}

bool counts_up(const Tokens& code, int step, int end, std::string_view counter) {
  if (end == step + 3)
    return code[step] == counter && code[step + 1] == "+=" && code[step + 2] == "1";
  return end == step + 2 && ((code[step] == "++" && code[step + 1] == counter) ||
                             (code[step] == counter && code[step + 1] == "++"));
}

bool has_automatic_type(const Tokens& code, int name) {
  int type = name - 1;
  while (type >= 0 && !code.is(type, {"auto", ";", "(", "{", "}"})) {
    type = code.is(type, {")", "]"}) ? code.partner(type) - 1 : type - 1;
  }
  return code.is(type, {"auto"}) && (code.declares(name) || code.is(name - 1, {"&", "&&"}));
}

}  // namespace

std::optional<CountedLoop> CountedLoop::at(const Tokens& code, int start) {
  if (code[start] != "for" || code[start + 1] != "(" || !code.is(start + 2, {"int", "size_t"}) ||
      code[start + 4] != "=") {
    return std::nullopt;
  }
  CountedLoop loop{
      .start = start, .counter = start + 3, .first_end = code.expression_end(start + 5)};
  loop.bound = loop.first_end + 3;
  loop.bound_end = code.expression_end(loop.bound);
  loop.body = code.next(start + 1);
  loop.end = code.statement_end(start);
  if (code[loop.first_end] != ";" || code[loop.bound_end] != ";" ||
      code[loop.bound - 2] != code[loop.counter] || code[loop.bound - 1] != "<" ||
      !counts_up(code, loop.bound_end + 1, loop.body - 1, code[loop.counter])) {
    return std::nullopt;
  }
  for (int at = loop.bound; at < loop.bound_end; at = code.next(at)) {
    if (code.is(at,
                {"&&", "||", "and", "or", "&", "|", "^", "?", "<", ">", "<=", ">=", "==", "!="}))
      return std::nullopt;
  }
  return loop;
}

std::set<std::string> names_in_array_lengths(const Tokens& code) {
  std::set<std::string> names;
  each_array_length(code, [&](int open) {
    for (int at = open + 1; at < code.partner(open); ++at) names.emplace(code[at]);
  });
  return names;
}

void admit_data_as_integers(Tokens& code) {
  std::set<std::string_view> arrays;
  each_array_length(code, [&](int open) {
    arrays.insert(code[open - 1]);
    code.wrap(open + 1, code.partner(open), "int(", ")");
  });
  for (int at = 0; at < code.size(); ++at) {
    const bool indexed = code.is_name(at) && code[at + 1] == "[" && code[at - 1] != ".";
    if (indexed && arrays.contains(code[at]) && !code.declares(at)) {
      code.wrap(at, at + 1, "this->kiln_local(", ")");
    }
  }
  for (int at = 0; at < code.size(); ++at) {
    if (const auto loop = CountedLoop::at(code, at))
      code.wrap(loop->bound, loop->bound_end, "mc::loop_end(", ")");
  }
}

void settle_expressions(Tokens& code, const std::set<std::string>& helpers) {
  const auto settle = [&](int first) {
    const int end = code.expression_end(first);
    if (code[first] != "{") code.wrap(first, end, "mc::settle(", ")");
    return end;
  };
  // From the end, so that inner expressions are wrapped before those around them.
  for (int at = code.size() - 1; at >= 0; --at) {
    if (code[at] == "?") {
      settle(settle(at + 1) + 1);
    } else if (code[at] == "return" || (code[at] == "=" && has_automatic_type(code, at - 1))) {
      settle(at + 1);
    } else if (code[at] == "(" && helpers.contains(std::string(code[at - 1])) &&
               !code.is(code.next(at), {"{", "const", "->"})) {
      for (int argument = at; argument < code.partner(at);) argument = settle(argument + 1);
    }
  }
}

std::set<std::string> helper_names(const Tokens& functions) {
  std::set<std::string> names;
  for (int at = 0; at < functions.size(); at = functions.next(at)) {
    if (functions.is_name(at) && functions[at + 1] == "(") names.emplace(functions[at]);
  }
  return names;
}

void make_constants_static(Tokens& functions) {
  for (int at = 0; at < functions.size(); at = functions.next(at)) {
    if (functions[at] == "constexpr" && functions[at - 1] != "static" && functions[at + 3] != "(") {
      functions.wrap(at, at + 1, "static ", "");
    }
  }
}

}  // namespace kiln::mc
