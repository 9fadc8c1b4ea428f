#include "cli/commands/interruption.hpp"

#include <csignal>
#include <cstdlib>

namespace pixelmill {

Interruption::Interruption() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (struct sigaction hang_up{};
        sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP); // Not under nohup.
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    watcher_ = std::jthread([this, signals](const std::stop_token& done) {
        for (int signal = 0; sigwait(&signals, &signal) == 0 && !done.stop_requested();) {
            signal_ = signal;
            if (!stop_.request_stop())
                std::_Exit(exit_status());
        }
    });
}

Interruption::~Interruption() {
    watcher_.request_stop();
    pthread_kill(watcher_.native_handle(), SIGINT);
}

} // namespace pixelmill
