#include "daemon/supervisor/watchdog.hpp"

#include <systemd/sd-daemon.h>

namespace pixelmill {

Watchdog::Watchdog(const Network& network, const WorkerPool& workers) : network_(network), workers_(workers) {
    std::uint64_t limit = 0; // In microseconds.
    if (sd_watchdog_enabled(0, &limit) <= 0)
        return;
    thread_ =
        std::jthread([this, interval = std::chrono::microseconds(limit / 4)](const std::stop_token& stop) {
            while (sleep_for(interval, stop))
                if (healthy())
                    sd_notify(0, "WATCHDOG=1");
        });
}

bool Watchdog::healthy() const {
    return std::max(network_.silence(), workers_.silence()) < std::chrono::seconds(5);
}

} // namespace pixelmill
