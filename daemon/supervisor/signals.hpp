#pragma once

#include <atomic>
#include <filesystem>
#include <thread>

namespace pixelmill {

/// Takes SIGTERM, SIGINT and SIGHUP on a thread of its own. Make it before any other thread starts.
/// After a request to stop, the process has two and a half seconds to end. Then it exits with status 0,
/// whatever still waits for a device or a name server.
class Signals {
public:
    Signals();

    [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }
    /// Whether a SIGHUP has come since the last call.
    [[nodiscard]] bool take_hangup() { return hangup_.exchange(false); }

private:
    void listen(const std::stop_token& over);

    std::stop_source stop_;
    std::atomic<bool> hangup_ = false;
    std::jthread thread_;
};

/// From now on a crash creates this file, and gives the other threads a second to fill it before the process
/// dies.
void report_crashes_to(const std::filesystem::path& file);

/// Whether some thread is in that second.
bool crashing();

} // namespace pixelmill
