#pragma once

#include <algorithm>
#include <cstdint>

namespace kiln::mc {

/// Sizes pieces of work to a time, from how long the last piece took.
class Pace {
 public:
  std::int64_t amount_for(double seconds) const {
    return static_cast<std::int64_t>(std::clamp(seconds * rate_, 1.0, 0x1p60));
  }

  void note(std::int64_t amount, double seconds) {
    rate_ = static_cast<double>(amount) / std::max(seconds, 1e-6);
  }

 private:
  double rate_ = 0;
};

}  // namespace kiln::mc
