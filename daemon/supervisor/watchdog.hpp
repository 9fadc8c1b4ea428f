#pragma once

#include "daemon/supervisor/supervisor.hpp"

namespace pixelmill {

/// Notifies systemd's watchdog while the device and the sockets make progress. When they stall, or a thread
/// crashes, it reports to the crash log whose kernels were running. A stall that lasts ends the process.
class Watchdog {
public:
    Watchdog(const Supervisor& supervisor, const Network& network, const CrashLog& crash_log);

    /// Thread-safe.
    [[nodiscard]] bool healthy() const { return healthy_; }

private:
    struct Health {
        bool healthy = true;
        std::vector<Suspect> suspects; ///< Those with a frame on the device, from the longest wait down.
    };

    void watch(const std::stop_token& stop);
    [[nodiscard]] Health check() const;
    void report(bool healthy, const std::vector<Suspect>& suspects) const;

    const Supervisor& supervisor_;
    const Network& network_;
    const CrashLog& crash_log_;
    std::atomic<bool> healthy_ = true;
    std::jthread thread_;
};

} // namespace pixelmill
