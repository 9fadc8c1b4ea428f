#include "daemon/supervisor/signals.hpp"

#include "core/waiting.hpp"

#include <spdlog/spdlog.h>

#include <climits>
#include <csignal>
#include <fcntl.h>
#include <poll.h>

namespace pixelmill {
namespace {

constexpr Time time_to_stop = std::chrono::milliseconds(2500);

std::array<char, PATH_MAX> crash_report_path{};
std::atomic<bool> reporting_crashes = false;
std::atomic<bool> crash_under_way = false;

sigset_t awaited_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP})
        sigaddset(&signals, signal);
    return signals;
}

void on_crash(int signal) {
    close(open(crash_report_path.data(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    crash_under_way = true;
    poll(nullptr, 0, 1000);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// The driver's compiler installs one-shot handlers of its own whenever it first runs. With those, the second
/// of two threads that fault together ends the process unreported, so this is done again and again.
void claim_crash_signals() {
    // Not SIGFPE: PoCL handles it, so that a kernel may divide by zero.
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGTRAP})
        std::signal(signal, on_crash);
}

} // namespace

Signals::Signals() {
    std::signal(SIGIO, SIG_IGN); // It comes when a lease on a watched file is broken.
    const sigset_t signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    thread_ = std::jthread([this](const std::stop_token& over) { listen(over); });
}

void Signals::listen(const std::stop_token& over) {
    const sigset_t signals = awaited_signals();
    const timespec pause{.tv_nsec = 100'000'000};
    int signal = 0;
    while (signal != SIGTERM && signal != SIGINT) {
        if (over.stop_requested())
            return;
        if (reporting_crashes && !crash_under_way)
            claim_crash_signals();
        signal = sigtimedwait(&signals, nullptr, &pause);
        if (signal == SIGHUP)
            hangup_ = true;
    }
    const auto deadline = Clock::now() + time_to_stop;
    stop_.request_stop();
    if (sleep_until(deadline, over)) {
        spdlog::warn("some work has not ended in time, and is abandoned");
        std::_Exit(0);
    }
}

void report_crashes_to(const std::filesystem::path& file) {
    file.native().copy(crash_report_path.data(), crash_report_path.size() - 1);
    reporting_crashes = true;
    claim_crash_signals();
}

bool crashing() {
    return crash_under_way;
}

} // namespace pixelmill
