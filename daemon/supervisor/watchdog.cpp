#include "daemon/supervisor/watchdog.hpp"

#include "daemon/supervisor/signals.hpp"
#include "daemon/supervisor/systemd.hpp"

#include <spdlog/spdlog.h>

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
    const std::optional<Time> period = watchdog_period();
    Clock::time_point fed_at;
    Time stall{}; // Counted in steps, so that a process that was suspended does not take it for one.
    while (sleep_for(watch_interval, stop)) {
        const FrameIndex found = survey();
        const bool healthy = found.healthy;
        if (healthy_.exchange(healthy) != healthy)
            report(healthy, found.suspects);
        stall = healthy ? Time{} : stall + watch_interval;
        if (stall > longest_stall) {
            spdlog::critical("the device is hung or lost; only a restart frees it");
            std::_Exit(1);
        }
        if (healthy && period && Clock::now() - fed_at >= *period / 4) {
            notify_systemd("WATCHDOG=1");
            fed_at = Clock::now();
        }
    }
}

Watchdog::FrameIndex Watchdog::survey() const {
    std::multimap<Clock::time_point, StreamStatus> waiting;
    for (const auto& [name, stream] : supervisor_.streams())
        if (StreamStatus status = stream->status(); status.runner.waiting_since)
            waiting.emplace(*status.runner.waiting_since, std::move(status));
    const Time wait = waiting.empty() ? Time{} : Clock::now() - waiting.begin()->first;
    if (std::max(wait, network_.silence()) < longest_healthy_wait && !crashing())
        return {};
    FrameIndex found{.healthy = false};
    for (const auto& [since, status] : waiting)
        if (const std::string fingerprint = status.loaded->kernel_fingerprint(); !fingerprint.empty())
            found.suspects.push_back({status.name, fingerprint});
    return found;
}

void Watchdog::report(bool healthy, const std::vector<Suspect>& suspects) const try {
    if (healthy) {
        spdlog::info("frames flow again");
        return crash_log_.withdraw();
    }
    spdlog::error("{}{}", crashing() ? "the daemon has crashed" : "frames have stopped flowing",
                  suspects.empty() ? "" : ", probably in a kernel of stream " + suspects.front().stream);
    // A kernel may have spoilt memory and be long gone: the empty report of a crash suspects them all.
    if (!suspects.empty() || !crashing())
        crash_log_.accuse(suspects);
} catch (const Error& error) {
    spdlog::error("{}", error.what());
}

} // namespace pixelmill
