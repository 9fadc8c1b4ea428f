#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace pixelmill {

/// Turns SIGINT, SIGTERM and SIGHUP into a stop request; a second one ends the process at once.
/// Make it before any other thread starts, so that they all leave these signals to it.
class Interruption {
public:
    Interruption();
    ~Interruption();

    [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }
    /// What a shell expects of a program that the signal has stopped.
    [[nodiscard]] int exit_status() const { return 128 + signal_; }

private:
    std::stop_source stop_;
    std::atomic<int> signal_ = 0;
    std::jthread watcher_;
};

} // namespace pixelmill
