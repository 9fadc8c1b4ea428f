#pragma once

#include "daemon/net/network.hpp"
#include "daemon/workers/worker_pool.hpp"

namespace pixelmill {

/// Notifies systemd's watchdog while the threads that serve the sockets and watch the workers make progress.
class Watchdog {
public:
    Watchdog(const Network& network, const WorkerPool& workers);

    /// Thread-safe.
    [[nodiscard]] bool healthy() const;

private:
    const Network& network_;
    const WorkerPool& workers_;
    std::jthread thread_;
};

} // namespace pixelmill
