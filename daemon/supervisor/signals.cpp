#include "daemon/supervisor/signals.hpp"

#include "core/waiting.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

constexpr Time time_to_stop = std::chrono::milliseconds(2500);

} // namespace

Signals::Signals(Role role) {
    if (role == Role::daemon)
        std::signal(SIGIO, SIG_IGN); // It comes when a lease on a watched file is broken.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (struct sigaction hangup{};
        role == Role::daemon || (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN))
        sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    thread_ =
        std::jthread([this, role, signals](const std::stop_token& over) { listen(role, signals, over); });
}

Signals::~Signals() {
    thread_.request_stop();
    pthread_kill(thread_.native_handle(), SIGINT); // Wakes it from sigwait.
}

void Signals::listen(Role role, const sigset_t& signals, const std::stop_token& over) {
    for (int signal = 0;
         !over.stop_requested() && sigwait(&signals, &signal) == 0 && !over.stop_requested();) {
        if (role == Role::daemon && signal == SIGHUP) {
            hangup_ = true;
            continue;
        }
        const auto deadline = Clock::now() + time_to_stop;
        signal_ = signal;
        if (!stop_.request_stop())
            std::_Exit(exit_status());
        if (role == Role::daemon && sleep_until(deadline, over)) {
            spdlog::warn("some work has not ended in time, and is abandoned");
            std::_Exit(0);
        }
    }
}

} // namespace pixelmill
