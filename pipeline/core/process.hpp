#pragma once

#include "core/descriptor.hpp"
#include "core/time.hpp"

#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace pixelmill {

/// A child process. Its standard input is empty, and its two outputs are collected.
class Process {
public:
    struct Exit {
        int status = 0; ///< The exit status, or 128 plus the signal.
        int signal = 0; ///< The signal that ended it, or 0.
    };

    /// Starts `command[0]`, looked up in PATH, with no shell. `environment` adds NAME=VALUE entries.
    explicit Process(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    /// Kills the child if it still runs.
    ~Process();

    /// Returns nothing if the child still runs after `limit`.
    std::optional<Exit> wait(Time limit);
    void send(int signal) const;
    [[nodiscard]] pid_t id() const { return id_; }

    /// What the child has written so far.
    [[nodiscard]] std::string output() const;
    [[nodiscard]] std::string errors() const;

private:
    // Files in memory. Unlike pipes, they never make the child wait for a reader.
    const Descriptor output_;
    const Descriptor errors_;
    pid_t id_ = 0;
    std::optional<Exit> exit_;
};

} // namespace pixelmill
