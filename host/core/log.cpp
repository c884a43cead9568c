#include "host/core/log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace kiln::log {
namespace {

struct State {
  std::string program = "kiln";
  bool quiet = false;
  bool status_shown = false;
};

State& state() {
  static State instance;
  return instance;
}

// One write for each message, so that the lines of several ranks do not mix. A log that cannot be
// written is no reason to lose a run.
void write(const std::string& text) {
  const char* erase_line = std::exchange(state().status_shown, false) ? "\r\033[K" : "";
  (void)std::fputs((erase_line + text).c_str(), stderr);
}

}  // namespace

void set_program(std::string name) { state().program = std::move(name); }

void set_quiet(bool quiet) { state().quiet = quiet; }

void note(std::string_view message) {
  if (!state().quiet) write(fmt::format("{}: {}\n", state().program, message));
}

void error(std::string_view message) {
  write(fmt::format("{}: error: {}\n", state().program, message));
}

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

void status(std::string_view line) {
  if (state().quiet) return;
  write(std::string(line));
  state().status_shown = !line.empty();
}

}  // namespace kiln::log
