#pragma once

#include "config/settings.hpp"
#include "daemon/folders/folder_scanner.hpp"
#include "jobs/job.hpp"

#include <thread>

namespace pixelmill {

struct FolderStatus {
    std::string name;
    std::string current; ///< The file that is being filtered. It is in none of the counts.
    int waiting = 0;
    int done = 0;
    int failed = 0;
    std::string error; ///< Of the folder, or else of one file that has failed.
};

/// One table of [folders]. The record of each finished job is also kept in the state folder, named by the
/// input's version, so that the file stays done wherever its output goes afterwards.
class WatchedFolder {
public:
    struct Context {
        std::filesystem::path folder; ///< Where relative paths start.
        std::filesystem::path state_dir;
        DeviceChoice device;
    };

    /// Touches no file: what is wrong with the folders is found by `scan`, and shown in the status.
    WatchedFolder(const std::string& name, FolderSettings settings, Context context);

    // One thread calls these two.
    void scan();
    /// Returns false if no file is ready. `while_waiting` is called again and again, and may call `scan`.
    bool filter_next(const std::function<void()>& while_waiting);

    // The rest is thread-safe.
    /// Gives up the file in progress, and starts no other.
    void stop() { stop_.request_stop(); }
    [[nodiscard]] const FolderSettings& settings() const { return settings_; }
    [[nodiscard]] FolderStatus status() const;

private:
    /// The cause may be temporary, such as a full disk, so the file is tried again at ever longer intervals.
    struct Failure {
        std::string error;
        Time pause = std::chrono::seconds(15);
        Clock::time_point retry_at;
    };

    void read_records();
    void forget_absent_files();
    [[nodiscard]] bool due(const ScannedFile& file);
    [[nodiscard]] Job job_for(const ScannedFile& file) const;
    void filter(const ScannedFile& file, const std::function<void()>& while_waiting);
    void publish();

    const std::string name_;
    const FolderSettings settings_;
    const Context context_;
    const std::filesystem::path records_;
    std::stop_source stop_;

    FolderScanner scanner_;
    std::vector<ScannedFile> files_;
    std::filesystem::path current_;
    std::string scan_error_;
    bool records_read_ = false;
    // Both by the file's version.
    std::set<std::string> done_;
    std::map<std::string, Failure> failures_;

    mutable std::mutex mutex_;
    FolderStatus status_;
};

/// Filters the files that arrive in the config's folders: one file at a time, from each folder in turn.
/// Thread-safe.
class WatchedFolders {
public:
    explicit WatchedFolders(const Settings& settings);

    /// A file in progress is given up only if its folder has changed or gone. It cannot fail.
    void update(const FoldersByName& table);
    [[nodiscard]] std::vector<FolderStatus> status() const;

private:
    using Folders = std::map<std::string, std::shared_ptr<WatchedFolder>>;

    void work(const std::stop_token& stop) const;
    [[nodiscard]] Folders folders() const;

    const WatchedFolder::Context context_;
    mutable std::mutex mutex_;
    Folders folders_;
    std::jthread thread_;
};

} // namespace pixelmill
