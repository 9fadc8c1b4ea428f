#include "daemon/folders/watched_folders.hpp"

#include <unistd.h>

namespace pixelmill {
namespace {

constexpr Time scan_interval = std::chrono::milliseconds(500);
constexpr int folder_niceness = 10;

} // namespace

WatchedFolders::WatchedFolders(const Settings& settings)
    : context_{.folder = settings.folder,
               .state_dir = settings.state_folder() / "folders",
               .device = settings.device} {
    update(settings.folders);
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void WatchedFolders::update(const FolderTable& table) {
    const std::scoped_lock lock(mutex_);
    Folders wanted;
    for (const auto& [name, settings] : table) {
        const bool stays = folders_.contains(name) && folders_.at(name)->settings() == settings;
        wanted[name] = stays ? folders_.at(name) : std::make_shared<WatchedFolder>(name, settings, context_);
    }
    for (const auto& [name, folder] : std::exchange(folders_, wanted))
        if (!wanted.contains(name) || wanted.at(name) != folder)
            folder->retire();
}

void WatchedFolders::work(const std::stop_token& stop) const {
    // On Linux this is for the calling thread, and so for the processes that it starts: live streams come
    // first.
    std::ignore = nice(folder_niceness);
    Clock::time_point next_scan;
    const auto scan_if_due = [&] {
        const auto started = Clock::now();
        if (started < next_scan)
            return;
        for (const auto& [name, folder] : folders())
            folder->scan();
        // Large trees are scanned less often.
        next_scan = Clock::now() + std::max<Time>(scan_interval, 20 * (Clock::now() - started));
    };
    while (!stop.stop_requested()) {
        scan_if_due();
        bool worked = false;
        for (const auto& [name, folder] : folders()) {
            const std::stop_callback retire(stop, [&watched = *folder] { watched.retire(); });
            worked |= folder->filter_next(scan_if_due);
        }
        if (!worked)
            sleep_until(next_scan, stop);
    }
}

WatchedFolders::Folders WatchedFolders::folders() const {
    const std::scoped_lock lock(mutex_);
    return folders_;
}

std::vector<FolderStatus> WatchedFolders::status() const {
    std::vector<FolderStatus> all;
    for (const auto& [name, folder] : folders())
        all.push_back(folder->status());
    return all;
}

} // namespace pixelmill
