// Bad input such as "[{" breaks what toml++ asserts, before it is refused in the usual way. So its
// assertions must neither abort nor, as they do under NDEBUG, become promises to the optimiser.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
