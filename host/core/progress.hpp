#pragma once

#include <string>

#include "host/core/stopwatch.hpp"

namespace kiln {

/// A bar with rate and time left on a terminal, and an occasional plain line in a log.
class ProgressLine {
 public:
  /// Work is counted in `unit`. A resumed run starts with some of it done.
  ProgressLine(std::string unit, double total, double done);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void update(double done);

 private:
  std::string unit_;
  double total_;
  double first_;
  double next_report_;
  Stopwatch elapsed_;
};

}  // namespace kiln
