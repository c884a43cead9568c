#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "host/mc/tokens.hpp"

// Small additions to a model's text. None changes what it means, or moves anything to another line.
namespace kiln::mc {

/// `for (int i = first; i < bound; ++i) body`, by the places of its tokens.
struct CountedLoop {
  int start;  ///< The `for`.
  int counter;
  int first_end;
  int bound;
  int bound_end;
  int body;
  int end;

  static std::optional<CountedLoop> at(const Tokens& code, int start);
};

/// The names in the lengths of local arrays, whose values the compiler must know.
std::set<std::string> names_in_array_lengths(const Tokens& code);

/// Lets data values, which are floating-point, bound loops, size local arrays and index them.
void admit_data_as_integers(Tokens& code);

/// Keeps expressions from outliving their statements: see settle() in mc_gradient.hpp.
void settle_expressions(Tokens& code, const std::set<std::string>& helpers);

/// The names that `model.functions` defines.
std::set<std::string> helper_names(const Tokens& functions);

/// Makes constants at the top of `model.functions` fit to be members of a class.
void make_constants_static(Tokens& functions);

/// The rows of a data array or, if `scalars`, the value of a scalar. 0 for any other name.
using RowsOf = std::function<double(std::string_view name, bool scalars)>;

/// Shares out among a team the sums over many rows, and returns the most rows of any. Those are
/// loops whose turns only add to totals on which the result depends linearly, and densities of
/// whole arrays that are added to such a total. Where it cannot be sure, it leaves the code alone.
double share_row_sums(Tokens& density, const Tokens& functions, const RowsOf& rows_of);

}  // namespace kiln::mc
