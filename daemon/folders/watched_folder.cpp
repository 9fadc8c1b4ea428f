#include "daemon/folders/watched_folder.hpp"

#include "core/error.hpp"
#include "daemon/folders/folder_work.hpp"
#include "daemon/service/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {

WatchedFolder::WatchedFolder(const std::string& name, FolderSettings settings, Context context)
    : settings_(std::move(settings)), context_(std::move(context)), marks_(context_.state_dir / name),
      arrivals_(context_.folder / settings_.watch, context_.folder / settings_.output,
                from_seconds(settings_.settle_seconds)),
      status_{.name = name} {
    make_private_folder(marks_);
    for (const std::filesystem::path& mark : std::filesystem::directory_iterator(marks_))
        done_.insert(mark.filename());
}

bool WatchedFolder::filter_next() try {
    const auto ready = [this](const Arrival& file) { return due(file); };
    auto next = std::ranges::find_if(files_, ready);
    if (next == files_.end()) {
        scan();
        next = std::ranges::find_if(files_, ready);
    }
    const bool found = next != files_.end() && !retired_.stop_requested();
    if (found)
        filter(*next);
    publish({});
    return found;
} catch (const std::exception& error) {
    if (status().error != error.what())
        spdlog::error("{}: {}", status().name, error.what());
    files_.clear();
    publish({}, error.what());
    return false;
}

void WatchedFolder::scan() {
    const auto started = Clock::now();
    files_ = arrivals_.scan();
    scan_time_ = Clock::now() - started;

    std::set<std::string> present;
    for (const Arrival& file : files_)
        present.insert(file.version);
    std::erase_if(own_outputs_, [&](const auto& path) {
        return !std::ranges::binary_search(files_, path, {}, &Arrival::path);
    });
    std::erase_if(failures_, [&](const auto& entry) { return !present.contains(entry.first); });
    // Marks outlast their files by far, since a folder may be missing only because a disk is not mounted.
    constexpr std::size_t spare_marks = 10'000;
    if (present.empty() || done_.size() < present.size() + spare_marks)
        return;
    std::erase_if(done_, [&](const std::string& version) {
        return !present.contains(version) && remove(marks_ / version);
    });
}

bool WatchedFolder::due(const Arrival& file) {
    const auto failure = failures_.find(file.version);
    return !done_.contains(file.version) &&
           (failure == failures_.end() || Clock::now() >= failure->second.retry_at) &&
           arrivals_.complete(file);
}

/// An upload may go on after its first part has been taken for all of it. So an input may replace what it has
/// made itself, for as long as it stays in the folder. A later file of the same name may not.
bool WatchedFolder::run(const Arrival& file) {
    FolderWork work{settings_, context_.folder, context_.device, file.path};
    const std::filesystem::path output = work.output();
    const bool vacant = !exists(output);
    work.settings.overwrite |= own_outputs_.contains(file.path);
    const auto note_output = [&] {
        if (vacant && exists(output))
            own_outputs_.insert(file.path);
    };
    try {
        const bool finished = work.run(retired_.get_token());
        note_output();
        return finished;
    } catch (const Error&) { // What could be read of a file that is cut short has been written.
        note_output();
        throw;
    }
}

void WatchedFolder::filter(const Arrival& file) {
    publish(file.path);
    try {
        if (!run(file))
            return;
    } catch (const std::exception& error) {
        Failure& failure = failures_[file.version];
        failure.pause = std::min<Time>(failure.pause * 4, std::chrono::hours(24));
        failure.retry_at = Clock::now() + failure.pause;
        if (std::exchange(failure.error, error.what()) != error.what())
            spdlog::error("{}: {}", status().name, error.what());
        return;
    }
    failures_.erase(file.version);
    done_.insert(file.version);
    store_state(marks_ / file.version, nlohmann::json::object());
    spdlog::info("{}: {} is done", status().name, file.path.string());
}

void WatchedFolder::publish(const std::string& current, const std::string& error) {
    const auto done =
        std::ranges::count_if(files_, [&](const Arrival& file) { return done_.contains(file.version); });
    const std::scoped_lock lock(mutex_);
    status_.current = current;
    status_.done = static_cast<int>(done);
    status_.failed = static_cast<int>(failures_.size());
    status_.waiting = std::max(0, static_cast<int>(files_.size()) - status_.done - status_.failed);
    status_.error = error.empty() && !failures_.empty() ? failures_.begin()->second.error : error;
}

FolderStatus WatchedFolder::status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
}

} // namespace pixelmill
