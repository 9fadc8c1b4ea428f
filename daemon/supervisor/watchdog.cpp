#include "daemon/supervisor/watchdog.hpp"

#include "daemon/supervisor/signals.hpp"

#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

namespace pixelmill {
namespace {

constexpr Time watch_interval = std::chrono::milliseconds(100);
constexpr Time longest_healthy_wait = std::chrono::seconds(5);
/// Longer than the unit's WatchdogSec, so it matters only where systemd does not watch.
constexpr Time longest_stall = std::chrono::seconds(25);

} // namespace

Watchdog::Watchdog(const Supervisor& supervisor, const Network& network, const CrashLog& crash_log)
    : supervisor_(supervisor), network_(network), crash_log_(crash_log),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::watch(const std::stop_token& stop) {
    std::uint64_t systemd_limit = 0; // In microseconds.
    const bool under_systemd = sd_watchdog_enabled(0, &systemd_limit) > 0;
    Clock::time_point notified_at;
    Time stall{}; // Counted in steps, so that the time for which the process was suspended does not count.
    while (sleep_for(watch_interval, stop)) {
        const auto [healthy, suspects] = check();
        if (healthy_.exchange(healthy) != healthy)
            report(healthy, suspects);
        stall = healthy ? Time{} : stall + watch_interval;
        if (stall > longest_stall) {
            spdlog::critical("the device is hung or lost; only a restart frees it");
            std::_Exit(1);
        }
        if (healthy && under_systemd &&
            Clock::now() - notified_at >= std::chrono::microseconds(systemd_limit / 4)) {
            sd_notify(0, "WATCHDOG=1");
            notified_at = Clock::now();
        }
    }
}

Watchdog::Health Watchdog::check() const {
    std::multimap<Clock::time_point, StreamStatus> waiting;
    for (const auto& [name, stream] : supervisor_.streams())
        if (StreamStatus status = stream->status(); status.runner.waiting_since)
            waiting.emplace(*status.runner.waiting_since, std::move(status));
    const Time wait = waiting.empty() ? Time{} : Clock::now() - waiting.begin()->first;
    if (std::max(wait, network_.silence()) < longest_healthy_wait && !crashing())
        return {};
    Health health{.healthy = false};
    for (const auto& [since, status] : waiting)
        if (const std::string fingerprint = status.loaded->kernel_fingerprint(); !fingerprint.empty())
            health.suspects.push_back({status.name, fingerprint});
    return health;
}

void Watchdog::report(bool healthy, const std::vector<Suspect>& suspects) const try {
    if (healthy) {
        spdlog::info("frames flow again");
        return crash_log_.remove_report();
    }
    spdlog::error("{}{}", crashing() ? "the daemon has crashed" : "frames have stopped flowing",
                  suspects.empty() ? "" : ", probably in a kernel of stream " + suspects.front().stream);
    // A kernel that corrupted memory may have finished long before the crash. So if none is running, keep the
    // crash handler's empty report, which makes every kernel a suspect.
    if (!suspects.empty() || !crashing())
        crash_log_.write_report(suspects);
} catch (const Error& error) {
    spdlog::error("{}", error.what());
}

} // namespace pixelmill
