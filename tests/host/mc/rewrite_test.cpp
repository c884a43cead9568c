#include "host/mc/rewrite.hpp"

#include <random>

#include "support/catch.hpp"

namespace kiln::mc {
namespace {

/// y has 1,000 rows, N is 1,000 and K is 3.
bool is_shared(const std::string& density, const std::string& functions = "") {
  Tokens code(density);
  const auto rows_of = [](std::string_view name, bool scalars) {
    return name == "y" || (name == "N" && scalars) ? 1000.0 : 0.0;
  };
  const bool shared = share_row_sums(code, Tokens(functions), rows_of) > 0;
  CHECK((code.text() != density) == shared);
  return shared;
}

bool is_loop_shared(const std::string& body, const std::string& end = "return lp;",
                    const std::string& functions = "") {
  return is_shared("real lp = 0, v = x, w[2]; for (int i = 0; i < N; ++i) " + body + end,
                   functions);
}

}  // namespace

TEST_CASE("a team shares loops whose turns only add to a total") {
  CHECK(is_loop_shared("lp += f(y[i], v);"));
  CHECK(is_loop_shared(
      "{ real m = 0; for (int k = 0; k < K; k++) m += w[k]; if (m < 0) continue; lp -= m; }"));
  CHECK(is_loop_shared("lp += y[i];", "return -0.5 * lp / (v * v) - N * log(v);"));
  CHECK(is_loop_shared("lp += f(v);", "return lp;", "real f(const real& a) { return a; }"));
  CHECK(is_shared("real lp = 0; for (int i = 1; i < y.size(); i += 1) lp += y[i]; return lp;"));
  CHECK(is_shared("return cauchy_lpdf(s, 0, 1) + normal_lpdf(y, m, s);"));
}

TEST_CASE("a team shares no loop whose turns, or whose total, could tell") {
  CHECK(!is_loop_shared("{ lp += v; v = v * y[i]; }"));
  CHECK(!is_loop_shared("{ v += y[i]; lp += v; }"));
  CHECK(!is_loop_shared("{ w[0] += y[i]; }"));
  CHECK(!is_loop_shared("{ { real v = 0; } v *= 2; }"));
  CHECK(!is_loop_shared("{ real& r = v; r *= 2; }"));
  CHECK(!is_loop_shared("lp += y[i++];"));
  CHECK(!is_loop_shared("lp += 0.5 * lp;"));
  CHECK(!is_loop_shared("{ if (y[i] < x) break; lp += 1; }"));
  CHECK(!is_loop_shared("{ if (y[i] < x) return 0; }"));
  CHECK(!is_loop_shared("lp += y[i];", "return log(lp);"));
  CHECK(!is_loop_shared("lp += y[i];", "return 1 / lp;"));
  CHECK(!is_loop_shared("lp += y[i];", "return 1 / -lp;"));
  CHECK(!is_loop_shared("lp += y[i];", "return lp * lp;"));
  CHECK(!is_loop_shared("{ lp += y[i]; v += y[i]; }", "return lp * -v;"));
  CHECK(!is_loop_shared("lp += y[i];", "return lp > 0 ? lp : 0;"));
  CHECK(!is_loop_shared("lp += f(v);", "return lp;", "real f(real& a) { return a *= 2; }"));
  CHECK(!is_shared("real lp = 0; for (int k = 0; k < K; ++k) lp += y[k]; return lp;"));
  CHECK(!is_shared("real a = normal_lpdf(y, m, s); return exp(a);"));
  CHECK(
      !is_shared("real lp = 0; for (int i = 0; i < N; ++i) lp += y[i]; real a = normal_lpdf(y, m, "
                 "s); return lp * a;"));
}

TEST_CASE("expressions are settled where C++ would keep their type") {
  Tokens code("auto a = x * 2, b = c ? f(x, 1) : -x; /* return x; */ return g(a + b);");
  settle_expressions(code, {"g"});
  CHECK(code.text() ==
        "auto a = mc::settle(x * 2), b = mc::settle(c ? mc::settle(f(x, 1)) : mc::settle(-x)); "
        "/* return x; */ return mc::settle(g(mc::settle(a + b)));");
}

TEST_CASE("any run of tokens is rewritten without a crash, and keeps its lines") {
  const std::vector<std::string> pieces{"for (int i = 0; i < N; ++i)",
                                        "for",
                                        "real",
                                        "auto",
                                        "lp",
                                        "y",
                                        "+=",
                                        "=",
                                        "++",
                                        "?",
                                        ":",
                                        ";",
                                        ";",
                                        ",",
                                        "(",
                                        ")",
                                        "[",
                                        "]",
                                        "{",
                                        "}",
                                        "return",
                                        "if",
                                        "else",
                                        "normal_lpdf(y)",
                                        "\n",
                                        "//",
                                        "1e-3",
                                        "*"};
  std::mt19937 engine(1);
  for (int trial = 0; trial < 50'000; ++trial) {
    std::string text;
    for (auto count = engine() % 12; count > 0; --count)
      text += pieces[engine() % pieces.size()] + " ";
    Tokens code(text);
    if (code.text() != text) FAIL(text);
    if (code.unmatched_line()) continue;
    admit_data_as_integers(code);
    settle_expressions(code, {"y"});
    share_row_sums(code, Tokens(""), [](std::string_view, bool) { return 1000.0; });
    if (std::ranges::count(code.text(), '\n') != std::ranges::count(text, '\n')) FAIL(text);
  }
}

}  // namespace kiln::mc
