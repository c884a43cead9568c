#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

namespace kiln {

enum class ExitStatus : std::uint8_t {
  done = 0,
  failed = 1,
  bad_input = 2,
  needs_attention = 3,
  stopped = 75,  ///< EX_TEMPFAIL: the same command resumes.
};

/// Bad usage, config or input: something the user can mend. Any other exception is a failure of
/// the machine or of Kiln.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline ExitStatus status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? ExitStatus::bad_input
                                                            : ExitStatus::failed;
}

inline std::string describe(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of host memory"
                                                                : error.what();
}

}  // namespace kiln
