#pragma once

#include "core/files.hpp"
#include "core/time.hpp"

#include <array>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace pixelmill {

/// A child process, whose two outputs are collected.
///
/// The system kills the child when the thread that started it ends, so it never outlives this process, even
/// after SIGKILL. Keep the object in that thread.
class Process {
public:
    struct Exit {
        int status = 0; ///< The exit status, or 128 plus the signal.
        int signal = 0; ///< The signal that ended it, or 0.
    };

    /// Starts `command[0]`, looked up in PATH, with no shell. `environment` adds NAME=VALUE entries, and
    /// `input` is what the child reads from its standard input. Throws Error.
    explicit Process(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment = {}, std::string_view input = {});
    /// Starts a child whose standard input is `connection`, and whose two outputs go to this process's
    /// standard error. Throws Error.
    Process(const std::vector<std::string>& command, const Descriptor& connection);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    /// Kills the child if it still runs.
    ~Process();

    /// Returns nothing if the child still runs after `limit`.
    std::optional<Exit> wait(Time limit);
    /// From any thread. It does nothing once the child has ended.
    void send(int signal) const;
    [[nodiscard]] pid_t id() const { return id_; }

    /// What the child has written so far.
    [[nodiscard]] std::string output() const;
    [[nodiscard]] std::string errors() const;

private:
    void start(const std::vector<std::string>& command, const std::vector<std::string>& environment,
               std::array<int, 3> standard_files);

    // Files in memory. Unlike pipes, they never make the child wait for a reader.
    const Descriptor output_;
    const Descriptor errors_;
    pid_t id_ = 0;
    Descriptor handle_; ///< A pidfd.
    std::optional<Exit> exit_;
};

} // namespace pixelmill
