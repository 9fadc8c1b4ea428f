#pragma once

#include "config/settings.hpp"
#include "daemon/folders/arrivals.hpp"

namespace pixelmill {

struct FolderStatus {
    std::string name;
    std::string current; ///< The file that is being filtered.
    int waiting = 0;
    int done = 0;
    int failed = 0;
    std::string error; ///< Of the folder, or else of one file that has failed.
};

/// One table of [folders]. Each file is filtered by a process of its own, so that no file can crash the
/// daemon. A mark in the state folder says that it is done, wherever its output goes afterwards.
class WatchedFolder {
public:
    struct Context {
        std::filesystem::path folder; ///< Where relative paths start.
        std::filesystem::path state_dir;
        DeviceChoice device;
    };

    WatchedFolder(const std::string& name, FolderSettings settings, Context context);

    // One thread calls these two.
    /// Returns false if no file is ready.
    bool filter_next();
    [[nodiscard]] Time scan_time() const { return scan_time_; }

    // The rest is thread-safe.
    /// Gives up the file in progress, and starts no other.
    void retire() { retired_.request_stop(); }
    [[nodiscard]] const FolderSettings& settings() const { return settings_; }
    [[nodiscard]] FolderStatus status() const;

private:
    /// The cause may pass, as a full disk does, so the file is tried again at ever longer intervals.
    struct Failure {
        std::string error;
        Time pause = std::chrono::seconds(15);
        Clock::time_point retry_at;
    };

    void scan();
    [[nodiscard]] bool due(const Arrival& file);
    [[nodiscard]] bool run(const Arrival& file);
    void filter(const Arrival& file);
    void publish(const std::string& current, const std::string& error = {});

    const FolderSettings settings_;
    const Context context_;
    const std::filesystem::path marks_;
    std::stop_source retired_;

    Arrivals arrivals_;
    std::vector<Arrival> files_;
    Time scan_time_{};
    std::set<std::filesystem::path> own_outputs_; ///< The inputs that have made one.
    // Both by the file's version.
    std::set<std::string> done_;
    std::map<std::string, Failure> failures_;

    mutable std::mutex mutex_;
    FolderStatus status_;
};

} // namespace pixelmill
