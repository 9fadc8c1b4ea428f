// The worker process. Its main thread takes the supervisor's commands, hands them to the streams, and watches
// for hangs. It does nothing that could wait for the device, so its heartbeat goes on while a kernel hangs.
#pragma once

namespace pixelmill {

/// Serves the supervisor, whose control channel is standard input, and ends the process when that closes.
[[noreturn]] void run_worker();

} // namespace pixelmill
