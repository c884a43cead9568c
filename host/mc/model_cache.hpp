#pragma once

#include <functional>
#include <string>

#include "cuda/runtime/compilation.hpp"

namespace kiln::mc {

/// The binary that the user's cache holds for exactly this recipe, or else what `compile` makes,
/// which is then kept. Jobs may share the cache. One that is damaged or read-only only costs time.
Compilation cached(const std::string& recipe, const std::function<Compilation()>& compile);

}  // namespace kiln::mc
