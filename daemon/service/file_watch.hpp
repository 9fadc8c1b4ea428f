#pragma once

#include "daemon/service/supervisor.hpp"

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
        std::map<std::string, Seen> seen;
        for (const auto& [name, stream] : supervisor_.streams()) {
            const Seen before = seen_[name];
            Seen now{.state = state_of_files(stream->recipe()->files(folder_)), .read = before.read};
            if (now.state == before.state && std::exchange(now.read, now.state) != now.state)
                supervisor_.refresh(name);
            seen[name] = now;
        }
        seen_ = std::move(seen);
    }

private:
    struct Seen {
        std::string state;
        std::string read; ///< The state at the last refresh.
    };

    Supervisor& supervisor_;
    const std::filesystem::path folder_;
    std::map<std::string, Seen> seen_;
};

} // namespace pixelmill
