#pragma once

#include "daemon/folders/watched_folder.hpp"

#include <thread>

namespace pixelmill {

/// Filters the files that arrive in the config's folders: one at a time, the folders in turn. Thread-safe.
class WatchedFolders {
public:
    explicit WatchedFolders(const Settings& settings);

    /// A file in progress is given up only if its folder has changed or gone. It cannot fail.
    void update(const FolderTable& table);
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
