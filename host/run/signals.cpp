#include "host/run/signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace kiln {
namespace {

std::atomic<bool> signalled = false;

extern "C" void note_signal(int /*signal*/) { signalled = true; }

bool under_nohup = false;

void look_for_nohup() {
  struct sigaction inherited{};
  sigaction(SIGHUP, nullptr, &inherited);
  under_nohup = inherited.sa_handler == SIG_IGN;
}

// This runs before any library starts: UCX, which some MPIs load, takes SIGHUP for itself.
[[gnu::section(".preinit_array"), gnu::used]] void (*const before_libraries)() = look_for_nohup;

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGTERM, SIGUSR1, SIGINT, SIGHUP}) {
    struct sigaction action{};
    action.sa_handler = signal == SIGHUP && under_nohup ? SIG_IGN : note_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
  // Ctrl-C and a hang-up also end whatever reads the log, such as tee.
  (void)std::signal(SIGPIPE, SIG_IGN);
}

bool stop_signalled() { return signalled; }

}  // namespace kiln
