#pragma once

#include <atomic>
#include <csignal>
#include <thread>

namespace pixelmill {

/// Turns SIGTERM and SIGINT into a stop request, on a thread of its own. Make it before any other thread
/// starts, so that they all inherit the blocked signals.
class Signals {
public:
    enum class Role {
        /// SIGHUP stops it too, except under nohup. A second signal ends the process at once.
        command,
        /// SIGHUP is only noted. After a stop request the process has two and a half seconds to end. Then it
        /// exits with status 0, even if some thread still waits for a device or a name server.
        daemon,
    };

    explicit Signals(Role role);
    ~Signals();

    [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }
    /// Whether a SIGHUP has come since the last call.
    [[nodiscard]] bool take_hangup() { return hangup_.exchange(false); }
    /// What a shell expects of a program that the signal has stopped.
    [[nodiscard]] int exit_status() const { return 128 + signal_; }

private:
    void listen(Role role, const sigset_t& signals, const std::stop_token& over);

    std::atomic<int> signal_ = 0;
    std::stop_source stop_;
    std::atomic<bool> hangup_ = false;
    std::jthread thread_;
};

} // namespace pixelmill
