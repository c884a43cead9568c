#include "host/run/signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace kiln {
namespace {

std::atomic<bool> signalled = false;

extern "C" void note_signal(int /*signal*/) { signalled = true; }

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGTERM, SIGUSR1, SIGINT, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
  // Ctrl-C and a hang-up also end whatever reads the log, such as tee.
  (void)std::signal(SIGPIPE, SIG_IGN);
}

bool stop_signalled() { return signalled; }

}  // namespace kiln
