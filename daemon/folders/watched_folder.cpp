#include "daemon/folders/watched_folder.hpp"

#include "core/text.hpp"
#include "daemon/folders/job_process.hpp"
#include "daemon/state/state_file.hpp"
#include "filter/preset.hpp"
#include "jobs/batch.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <unistd.h>

namespace pixelmill {
namespace {

constexpr Time scan_interval = std::chrono::milliseconds(500);
constexpr int folder_niceness = 10;

} // namespace

WatchedFolder::WatchedFolder(const std::string& name, FolderSettings settings, Context context)
    : name_(name), settings_(std::move(settings)), context_(std::move(context)),
      records_(context_.state_dir / name),
      scanner_(context_.folder / settings_.watch, context_.folder / settings_.output,
               from_seconds(settings_.settle_seconds)),
      status_{.name = name} {}

void WatchedFolder::scan() {
    try {
        if (!records_read_)
            read_records();
        files_ = scanner_.scan();
        forget_absent_files();
        scan_error_.clear();
    } catch (const std::exception& error) {
        if (std::exchange(scan_error_, error.what()) != error.what())
            spdlog::error("{}: {}", name_, error.what());
        files_.clear();
    }
    publish();
}

void WatchedFolder::read_records() {
    make_private_folder(records_);
    for (const std::filesystem::path& record : std::filesystem::directory_iterator(records_))
        done_.insert(record.filename());
    records_read_ = true;
}

void WatchedFolder::forget_absent_files() {
    std::set<std::string> present;
    for (const ScannedFile& file : files_)
        present.insert(file.version);
    std::erase_if(failures_, [&](const auto& entry) { return !present.contains(entry.first); });
    // Records of absent files are removed only when there are very many, since the files may be on a disk
    // that is not mounted at the moment.
    constexpr std::size_t spare_records = 10'000;
    if (present.empty() || done_.size() < present.size() + spare_records)
        return;
    std::erase_if(done_, [&](const std::string& version) {
        return !present.contains(version) && remove(records_ / version);
    });
}

bool WatchedFolder::filter_next(const std::function<void()>& while_waiting) {
    const auto next = std::ranges::find_if(files_, [this](const ScannedFile& file) { return due(file); });
    if (next == files_.end() || stop_.stop_requested())
        return false;
    const ScannedFile file = *next; // A scan replaces the list.
    current_ = file.path;
    publish();
    filter(file, while_waiting);
    current_.clear();
    publish();
    return true;
}

bool WatchedFolder::due(const ScannedFile& file) {
    const auto failure = failures_.find(file.version);
    return !done_.contains(file.version) &&
           (failure == failures_.end() || Clock::now() >= failure->second.retry_at) &&
           scanner_.complete(file);
}

Job WatchedFolder::job_for(const ScannedFile& file) const {
    Job model{.input = {.decoding = named<Decoding>(decoding_names, settings_.decoder)},
              .output = {.codec = settings_.codec,
                         .encoder_options = settings_.options,
                         .audio = settings_.audio,
                         .overwrite = settings_.overwrite},
              .fps = settings_.fps,
              .jobs = settings_.jobs,
              .device = context_.device,
              .input_may_grow = true};
    model.device.timed = false;
    model.chain = parse_chain(settings_.filters, context_.folder);

    const auto items =
        list_batch({context_.folder / settings_.watch / file.path},
                   context_.folder / settings_.output / file.path.parent_path(), settings_.ext);
    if (items.empty())
        throw Error("{} is no video or picture", file.path.string());
    return items.front().job(std::move(model));
}

void WatchedFolder::filter(const ScannedFile& file, const std::function<void()>& while_waiting) try {
    const auto record = run_in_child(job_for(file), from_seconds(settings_.timeout_seconds),
                                     stop_.get_token(), while_waiting);
    if (!record)
        return;
    store_state(records_ / file.version, *record);
    done_.insert(file.version);
    failures_.erase(file.version);
    spdlog::info("{}: {} is done", name_, file.path.string());
} catch (const std::exception& error) {
    Failure& failure = failures_[file.version];
    failure.pause = std::min<Time>(failure.pause * 4, std::chrono::hours(24));
    failure.retry_at = Clock::now() + failure.pause;
    if (std::exchange(failure.error, error.what()) != error.what())
        spdlog::error("{}: {}", name_, error.what());
}

void WatchedFolder::publish() {
    FolderStatus status{.name = name_, .current = current_, .error = scan_error_};
    for (const ScannedFile& file : files_) {
        if (file.path == current_)
            continue;
        const auto failure = failures_.find(file.version);
        const bool failed = failure != failures_.end();
        ++(failed ? status.failed : done_.contains(file.version) ? status.done : status.waiting);
        if (failed && status.error.empty())
            status.error = failure->second.error;
    }
    const std::scoped_lock lock(mutex_);
    status_ = std::move(status);
}

FolderStatus WatchedFolder::status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
}

WatchedFolders::WatchedFolders(const Settings& settings)
    : context_{.folder = settings.folder,
               .state_dir = settings.state_folder() / "folders",
               .device = settings.device} {
    update(settings.folders);
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void WatchedFolders::update(const FoldersByName& table) {
    const std::scoped_lock lock(mutex_);
    Folders wanted;
    for (const auto& [name, settings] : table) {
        const bool stays = folders_.contains(name) && folders_.at(name)->settings() == settings;
        wanted[name] = stays ? folders_.at(name) : std::make_shared<WatchedFolder>(name, settings, context_);
    }
    for (const auto& [name, folder] : std::exchange(folders_, wanted))
        if (!wanted.contains(name) || wanted.at(name) != folder)
            folder->stop();
}

void WatchedFolders::work(const std::stop_token& stop) const {
    // Lower the priority, so that live streams come first. On Linux this affects only the calling thread and
    // the processes that it starts.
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
            const std::stop_callback forward_stop(stop, [&watched = *folder] { watched.stop(); });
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
