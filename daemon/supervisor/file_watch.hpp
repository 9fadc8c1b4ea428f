#pragma once

#include "daemon/supervisor/supervisor.hpp"

namespace pixelmill {

/// Refreshes a stream when a kernel, LUT or picture of its chain has been saved. It polls, which works
/// however an editor replaces a file, and on any file system.
class FileWatch {
public:
    /// Relative paths start at `folder`.
    FileWatch(Supervisor& supervisor, std::filesystem::path folder)
        : supervisor_(supervisor), folder_(std::move(folder)) {}

    /// Files count as saved when they look the same at two calls in a row.
    void poll() {
        // A fault may also pass by itself: a port is freed, or a trial was late on a busy machine.
        const bool retry = Clock::now() >= retry_at_;
        if (retry)
            retry_at_ = Clock::now() + retry_interval;
        std::map<std::string, Seen> seen;
        for (const auto& [name, stream] : supervisor_.streams()) {
            const Seen before = seen_[name];
            Seen now{.state = state_of_files(stream->loaded()->files(folder_)), .read = before.read};
            const bool saved = now.state == before.state && std::exchange(now.read, now.state) != now.state;
            if (saved || (retry && !stream->loaded()->fault.empty()))
                supervisor_.refresh(name);
            seen[name] = now;
        }
        seen_ = std::move(seen);
    }

private:
    static constexpr Time retry_interval = std::chrono::seconds(30);

    struct Seen {
        std::string state;
        std::string read; ///< The state at the last refresh.
    };

    Supervisor& supervisor_;
    const std::filesystem::path folder_;
    std::map<std::string, Seen> seen_;
    Clock::time_point retry_at_ = Clock::now() + retry_interval;
};

} // namespace pixelmill
