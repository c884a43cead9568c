#include "host/core/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/core/log.hpp"
#include "host/core/text.hpp"

namespace kiln {
namespace {

constexpr int bar_width = 30;
constexpr double terminal_interval = 0.2;
// In a log the gaps double from the first to the longest, in seconds.
constexpr double first_log_interval = 10;
constexpr double longest_log_interval = 300;

}  // namespace

ProgressLine::ProgressLine(std::string unit, double total, double done)
    : unit_(std::move(unit)),
      total_(total),
      first_(done),
      next_report_(log::on_terminal() ? terminal_interval : first_log_interval) {}

ProgressLine::~ProgressLine() { log::status(""); }

void ProgressLine::update(double done) {
  const double seconds = elapsed_.seconds();
  if (seconds < next_report_ || done <= first_) return;
  const double fraction = std::min(done / total_, 1.0);
  const double rate = (done - first_) / seconds;
  const std::string text =
      fmt::format("{:.0f}%, {}/s, {} left", 100 * fraction, format_quantity(rate, unit_),
                  format_duration((1 - fraction) * total_ / rate));
  if (log::on_terminal()) {
    const std::string filled(static_cast<std::size_t>(fraction * bar_width), '#');
    log::status(fmt::format("[{:-<{}}] {}", filled, bar_width, text));
    next_report_ = seconds + terminal_interval;
  } else {
    log::note(text);
    next_report_ = seconds + std::min(seconds, longest_log_interval);
  }
}

}  // namespace kiln
