#pragma once

namespace kiln {

/// From now on SIGTERM, SIGUSR1, SIGINT and SIGHUP ask for a checkpoint and a stop. A second SIGINT
/// kills.
void catch_stop_signals();

bool stop_signalled();

}  // namespace kiln
